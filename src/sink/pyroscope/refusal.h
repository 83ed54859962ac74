/* Reads the body of a refusal. Pyroscope sends {"code":...,"message":...}, and a proxy before it
 * may send any bytes. */
#ifndef CPUPROF_SINK_PYROSCOPE_REFUSAL_H
#define CPUPROF_SINK_PYROSCOPE_REFUSAL_H

#include "sink/pyroscope/target.h"

enum { REFUSAL_REASON_MAX = 400 };

struct refusal {
  bool is_passing; /* the body names a cause that lies with the server, not with the profile */
  /* One line of printable UTF-8 without the target's credentials. It may be empty. */
  char reason[REFUSAL_REASON_MAX];
};

/* `body` has `size` bytes and room for one more. It is overwritten. */
void refusal_read(struct refusal *refusal, char *body, size_t size, const struct target *target);

#endif
