/* Host memory, aligned to a cache line. */

#pragma once

#include <stddef.h>

void *gt_host_allocate (size_t size);
void gt_host_free (void *data, size_t size);
void gt_host_trim (void);
