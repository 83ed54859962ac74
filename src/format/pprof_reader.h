/* Reads pprof's profile.proto, uncompressed. Callers go through format/load.h. */
#ifndef CPUPROF_FORMAT_PPROF_READER_H
#define CPUPROF_FORMAT_PPROF_READER_H

#include "base/error.h"
#include "profile/profile.h"

/* The format has no signature, so this goes by the first few fields. */
bool pprof_recognize(const uint8_t *bytes, size_t size);

/* Fills an empty profile. Fields may come in any order, ids may be sparse, and equal samples are
 * summed. drop_frames and keep_frames are not applied. Returns 0, -ENOMEM, or -EBADMSG with the
 * offset and the cause. */
int pprof_read(const uint8_t *bytes, size_t size, struct profile *profile, struct error *error);

#endif
