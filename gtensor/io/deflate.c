/* Chunks are compressed apart and end on a byte boundary, so they join into a single stream. A
 * gzip member for each would be simpler, but some readers stop after the first. */

#include "gtensor/io/deflate.h"

#include "gtensor/gtensor-debug-private.h"
#include "gtensor/io/host.h"
#include "gtensor/io/paths.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdatomic.h>

enum
{
  CHUNK_SIZE = 512 << 10,
  LEVEL = 2,
};

typedef struct
{
  GtWriter *writer;
  GtWriteFunc write;
  uint32_t (*update) (uint32_t checksum, const unsigned char *data, uint64_t size);
  guint32 checksum;
} Stream;

typedef struct
{
  struct isal_zstream state;
  guint8 tables[ISAL_DEF_LVL2_DEFAULT];
  guint8 output[CHUNK_SIZE + CHUNK_SIZE / 8];
} Compressor;

static gboolean
compress_chunk (Compressor *compressor, const guint8 *data, gsize size, gboolean last)
{
  struct isal_zstream *state = &compressor->state;

  isal_deflate_stateless_init (state);
  state->level = LEVEL;
  state->level_buf = compressor->tables;
  state->level_buf_size = sizeof compressor->tables;
  state->next_in = (guint8 *) data;
  state->avail_in = size;
  state->next_out = compressor->output;
  state->avail_out = sizeof compressor->output;
  state->flush = FULL_FLUSH;
  state->end_of_stream = last;
  return isal_deflate_stateless (state) == COMP_OK;
}

/* Workers take chunks in order, and each writes its own when its turn comes. They sleep until then:
 * OpenMP's ordered sections spin, which is many times slower on a busy machine. */
typedef struct
{
  Stream *stream;
  const guint8 *data;
  gsize size;
  gboolean last;
  gint64 chunks;
  atomic_llong taken;

  GMutex mutex;
  GCond turn_changed;
  gint64 turn;
  GError *error;
} Relay;

static void
write_in_turn (Relay *relay, gint64 index, gsize length, const Compressor *compressor)
{
  Stream *stream = relay->stream;

  g_mutex_lock (&relay->mutex);
  while (relay->turn != index)
    g_cond_wait (&relay->turn_changed, &relay->mutex);

  stream->checksum = stream->update (stream->checksum, relay->data + index * CHUNK_SIZE, length);
  if (!relay->error && !compressor)
    gt_fail (&relay->error, MEMORY, "out of memory for compressing");
  if (relay->error
      || !stream->write (stream->writer, compressor->output, compressor->state.total_out,
                         &relay->error))
    relay->taken = relay->chunks;

  relay->turn++;
  g_cond_broadcast (&relay->turn_changed);
  g_mutex_unlock (&relay->mutex);
}

static void
take_chunks (const void *data, int64_t begin, int64_t end, int worker)
{
  Relay *relay = (Relay *) data;
  g_autofree Compressor *compressor = gt_try_new0 (Compressor, 1);

  for (gint64 index; (index = relay->taken++) < relay->chunks;)
    {
      gsize length = MIN (relay->size - index * CHUNK_SIZE, CHUNK_SIZE);
      gboolean compressed = compressor
                            && compress_chunk (compressor, relay->data + index * CHUNK_SIZE, length,
                                               relay->last && index == relay->chunks - 1);

      write_in_turn (relay, index, length, compressed ? compressor : NULL);
    }
}

static gboolean
append (Stream *stream, const guint8 *data, gsize size, gboolean last, GError **error)
{
  Relay relay = { stream, data, size, last,
                  .chunks = MAX (gt_ceil_div ((gint64) size, CHUNK_SIZE), last) };

  g_mutex_init (&relay.mutex);
  g_cond_init (&relay.turn_changed);
  gboolean finished =
      gt_host_parallel (MIN (relay.chunks, gt_host_threads ()), 1, take_chunks, &relay, NULL);
  g_cond_clear (&relay.turn_changed);
  g_mutex_clear (&relay.mutex);

  if (relay.error)
    g_propagate_error (error, relay.error);
  return !relay.error && (finished || gt_check_cancelled (error));
}

gboolean
gt_write_zlib (GtWriter *writer, GtWriteFunc write, gconstpointer data, gsize size, GError **error)
{
  static const guint8 start[] = { 0x78, 0x5e };
  Stream stream = { writer, write, isal_adler32, 1 };

  return write (writer, start, sizeof start, error) && append (&stream, data, size, TRUE, error)
         && write (writer, &(guint32){ GUINT32_TO_BE (stream.checksum) }, 4, error);
}

gboolean
gt_write_header_and_data (GtWriter *writer, gconstpointer header, gsize header_size,
                          gconstpointer data, gsize size, GError **error)
{
  /* Deflate, with no name or time, from Unix. */
  static const guint8 start[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };
  Stream stream = { writer, gt_writer_write, crc32_gzip_refl, 0 };

  if (!gt_path_has_suffix (writer->path, ".gz"))
    return gt_writer_write (writer, header, header_size, error)
           && gt_writer_write (writer, data, size, error);

  if (!gt_writer_write (writer, start, sizeof start, error)
      || !append (&stream, header, header_size, FALSE, error)
      || !append (&stream, data, size, TRUE, error))
    return FALSE;

  guint32 end[] = { GUINT32_TO_LE (stream.checksum), GUINT32_TO_LE (header_size + size) };
  return gt_writer_write (writer, end, sizeof end, error);
}
