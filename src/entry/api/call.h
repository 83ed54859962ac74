/* What every exported function does around its work: it cannot be cancelled halfway, it leaves
 * errno as it was, and its failure becomes the thread's last error. */
#ifndef CPUPROF_ENTRY_API_CALL_H
#define CPUPROF_ENTRY_API_CALL_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/export.h"

struct call {
  struct error error;
  int saved_errno, cancel_state;
};

void call_begin(struct call *call);

/* Returns `result`, or 0 if that is positive. */
int call_end(struct call *call, int result);

/* Ends a failed call without allocating, and returns -code. `text` is static. */
int call_end_fixed(struct call *call, int code, const char *text);

/* Sets the last error of a call that needs no call_begin, and returns -code. */
int call_refuse(int code, const char *message);

/* A public struct of options, which begins with its size. */
struct options_layout {
  const char *name;
  size_t first_size; /* as it was first released, which a size of 0 stands for */
  size_t known_size; /* up to the end of its last field that has a meaning */
};

/* Copies what both sides know into `known`, which is zeroed. `given` may be NULL. -EINVAL or
 * -E2BIG. */
int call_copy_options(const void *given, const struct options_layout *layout, void *known,
                      struct error *error);

/* Copies as much of `whole`, which ends in its terminator, as fits the caller's buffer. -ERANGE
 * says how much `what` needs. */
int call_give_text(const struct buffer *whole, const char *what, char *text, size_t size,
                   size_t *needed, struct error *error);

#endif
