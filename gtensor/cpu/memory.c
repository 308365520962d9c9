/* Page faults on a fresh result can cost more than the kernel that fills it. So large blocks use
 * huge pages, and a bounded number of freed ones are kept for the next request of their size. */

#include "gtensor/cpu/memory.h"

#include "gtensor/cpu/isa.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum
{
  HUGE_PAGE = 2 << 20,
  MAX_CACHED_BLOCKS = 32,
  RAM_PER_CACHED_BYTE = 32,
};

/* AddressSanitizer only sees overruns of what malloc gave. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)
static const size_t smallest_mapped = SIZE_MAX;
#else
static const size_t smallest_mapped = 128 << 10;
#endif

typedef struct
{
  void *data;
  size_t size;
} Block;

static struct
{
  pthread_mutex_t mutex;
  Block blocks[MAX_CACHED_BLOCKS]; /* oldest first */
  int count;
  size_t bytes;
  size_t limit;
} cache = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static void
lock_cache (void)
{
  pthread_mutex_lock (&cache.mutex);
}

static void
unlock_cache (void)
{
  pthread_mutex_unlock (&cache.mutex);
}

__attribute__ ((constructor)) static void
set_up_cache (void)
{
  cache.limit = (size_t) sysconf (_SC_PHYS_PAGES) * sysconf (_SC_PAGESIZE) / RAM_PER_CACHED_BYTE;
  pthread_atfork (lock_cache, unlock_cache, unlock_cache);
}

/* Rounds up by an eighth at most, so that similar requests share blocks. */
static size_t
block_size (size_t size)
{
  size_t step = ((size_t) 1 << (63 - __builtin_clzll (size))) / 8;

  step =
      size < HUGE_PAGE ? GT_MAX (step, (size_t) sysconf (_SC_PAGESIZE)) : GT_MAX (step, HUGE_PAGE);
  step = size > cache.limit ? HUGE_PAGE : step;
  return (size + step - 1) / step * step;
}

static Block
remove_cached (int index)
{
  Block block = cache.blocks[index];

  memmove (&cache.blocks[index], &cache.blocks[index + 1], (--cache.count - index) * sizeof block);
  cache.bytes -= block.size;
  return block;
}

static void
shrink_cache (int count, size_t bytes)
{
  while (cache.count > count || cache.bytes > bytes)
    {
      Block oldest = remove_cached (0);
      munmap (oldest.data, oldest.size);
    }
}

static void *
map_block (size_t size)
{
  size_t slack = size < HUGE_PAGE ? 0 : HUGE_PAGE;
  char *start =
      mmap (NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (start == MAP_FAILED)
    return NULL;
  if (slack == 0)
    return start;

  size_t before = -(uintptr_t) start % HUGE_PAGE;
  if (before > 0)
    munmap (start, before);
  munmap (start + before + size, slack - before);
  madvise (start + before, size, MADV_HUGEPAGE);
  return start + before;
}

void *
gt_host_allocate (size_t size)
{
  void *data = NULL;

  if (size < smallest_mapped)
    return posix_memalign (&data, GT_CACHE_LINE, GT_MAX (size, 1)) == 0 ? data : NULL;

  size = block_size (size);
  lock_cache ();
  for (int i = cache.count - 1; i >= 0 && !data; i--)
    if (cache.blocks[i].size == size)
      data = remove_cached (i).data;
  unlock_cache ();
  return data ? data : map_block (size);
}

void
gt_host_free (void *data, size_t size)
{
  if (size < smallest_mapped)
    {
      free (data);
      return;
    }

  size = block_size (size);
  if (size > cache.limit)
    {
      munmap (data, size);
      return;
    }

  lock_cache ();
  shrink_cache (MAX_CACHED_BLOCKS - 1, cache.limit - size);
  cache.blocks[cache.count++] = (Block){ data, size };
  cache.bytes += size;
  unlock_cache ();
}

void
gt_host_trim (void)
{
  lock_cache ();
  shrink_cache (0, 0);
  unlock_cache ();
}
