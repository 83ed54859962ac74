#include "api/call.h"

#include "base/memory.h"
#include "cpuprof.h"
#include "sampler/self.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

/* The text is allocated on a thread's first failure, as thread-local data comes out of every stack.
 */
static pthread_key_t key;
static bool has_key;
static __thread bool text_was_lost __attribute__((tls_model("initial-exec")));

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
  text_was_lost = last == NULL;
  if (last != NULL)
    *last = *error;
}

void call_begin(struct call *call) {
  call->error.text[0] = '\0';
  call->saved_errno = errno;
  self.profiler_depth++;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->cancel_state);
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

int call_refuse(int code, const char *message) {
  struct call call;
  call_begin(&call);
  return call_end(&call, error_set(&call.error, code, "%s", message));
}

EXPORT const char *cpuprof_last_error(void) {
  const struct error *last = last_error();
  if (last != NULL)
    return last->text;
  return text_was_lost ? "out of memory, even for this message" : "";
}

EXPORT const char *cpuprof_version(void) { return CPUPROF_VERSION; }
