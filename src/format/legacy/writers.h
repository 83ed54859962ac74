/* Writers of the two formats that gperftools' own tools read.
 *
 * Both hold addresses and mappings only. Labels and names are lost, and a frame that has no
 * address, such as PROFILE_FRAME_LOST, gets LEGACY_NO_ADDRESS so that its weight is kept. Both
 * append to `out`, and fail with -EINVAL for a profile of another kind, -ERANGE or -ENOMEM. */
#ifndef CPUPROF_FORMAT_LEGACY_WRITERS_H
#define CPUPROF_FORMAT_LEGACY_WRITERS_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

enum { LEGACY_NO_ADDRESS = 1 }; /* 0 would end the records */

struct legacy_layout {
  unsigned word_bytes; /* 4 or 8 */
  bool is_big_endian;
};

#define LEGACY_NATIVE_LAYOUT                                                                       \
  ((struct legacy_layout){sizeof(void *), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__})

/* Writes the default sample type, which must be in nanoseconds, as whole periods. What is left over
 * carries to the next stack, so the total is within half a period. */
int legacy_cpu_write(const struct profile *profile, struct legacy_layout layout, struct buffer *out,
                     struct error *error);

/* Writes inuse_objects and inuse_space (or objects and space), and alloc_objects and alloc_space if
 * the profile has them. The values are final, so the kind is "heapprofile", which nobody scales. */
int legacy_heap_write(const struct profile *profile, struct buffer *out, struct error *error);

#endif
