#include "entry/api/call.h"

#include "base/memory.h"
#include "cpuprof.h"
#include "process/lifecycle.h"
#include "process/self.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

/* The text is allocated on a thread's first failure, as thread-local data comes out of every stack.
 */
static pthread_key_t key;
static bool has_key;
static __thread const char *fixed_text __attribute__((tls_model("initial-exec")));

static void create_key(void) { has_key = pthread_key_create(&key, memory_free) == 0; }

static struct error *last_error(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  return has_key ? pthread_getspecific(key) : NULL;
}

static void keep(const struct error *error) {
  struct error *last = last_error();
  if (last == NULL && has_key) {
    last = memory_alloc(sizeof *last);
    if (last != NULL && pthread_setspecific(key, last) != 0) {
      memory_free(last);
      last = NULL;
    }
  }
  fixed_text = last == NULL ? "out of memory, even for this message" : NULL;
  if (last != NULL)
    *last = *error;
}

void call_begin(struct call *call) {
  call->error.text[0] = '\0';
  call->saved_errno = errno;
  self.profiler_depth++;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->cancel_state);
  lifecycle_init();
}

int call_end(struct call *call, int result) {
  if (result < 0) {
    if (call->error.text[0] == '\0')
      error_system(&call->error, -result, "the call failed");
    keep(&call->error);
  }
  pthread_setcancelstate(call->cancel_state, NULL);
  self.profiler_depth--;
  errno = call->saved_errno;
  return result < 0 ? result : 0;
}

int call_end_fixed(struct call *call, int code, const char *text) {
  fixed_text = text;
  call_end(call, 0);
  return -code;
}

int call_refuse(int code, const char *message) {
  struct call call;
  call_begin(&call);
  return call_end(&call, error_set(&call.error, code, "%s", message));
}

int call_give_text(const struct buffer *whole, const char *what, char *text, size_t size,
                   size_t *needed, struct error *error) {
  if (whole->failed)
    return error_no_memory(error);
  if (needed != NULL)
    *needed = whole->size;
  if (size > 0) {
    memcpy(text, whole->data, MIN(size, whole->size));
    text[MIN(size, whole->size) - 1] = '\0';
  }
  if (size < whole->size)
    return error_set(error, ERANGE, "the %s needs a buffer of %zu bytes, not %zu", what,
                     whole->size, size);
  return 0;
}

EXPORT const char *cpuprof_last_error(void) {
  const struct error *last = last_error();
  return fixed_text ?: (last != NULL ? last->text : "");
}

EXPORT const char *cpuprof_version(void) { return CPUPROF_VERSION; }

int call_copy_options(const void *given, const struct options_layout *layout, void *known,
                      struct error *error) {
  enum { OPTIONS_MAX_SIZE = 4096 };
  if (given == NULL)
    return 0;
  const size_t size = *(const size_t *)given ?: layout->first_size;
  if (size < sizeof size || size > OPTIONS_MAX_SIZE || size % sizeof(int) != 0)
    return error_set(error, EINVAL, "the options have a size of %zu: set it to sizeof(struct %s)",
                     size, layout->name);
  for (size_t i = layout->known_size; i < size; i++)
    if (((const unsigned char *)given)[i] != 0)
      return error_set(error, E2BIG,
                       "the options set byte %zu, which version " CPUPROF_VERSION
                       " does not know: leave it zero, or load a later library",
                       i);
  memcpy(known, given, size < layout->known_size ? size : layout->known_size);
  return 0;
}
