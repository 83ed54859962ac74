/* Reads pprof's profile.proto, uncompressed. Callers go through format/load.h. */
#ifndef CPUPROF_FORMAT_PPROF_READER_H
#define CPUPROF_FORMAT_PPROF_READER_H

#include "format/reader.h"

/* The format has no signature, so this goes by the first few fields. */
bool pprof_recognize(struct reader *reader);

/* Fills an empty profile. Fields may come in any order, ids may be sparse, and equal samples are
 * summed. drop_frames and keep_frames are not applied. Returns 0, -ENOMEM, -EFBIG, or -EBADMSG with
 * the offset and the cause. */
int pprof_read(struct reader *reader);

#endif
