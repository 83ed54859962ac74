/* Wraps thread creation, to sample a thread from its first instruction, and also dlclose. */
#include "base/clock.h"
#include "base/export.h"
#include "collect/names.h"
#include "process/collector.h"
#include "process/lifecycle.h"
#include "process/next.h"
#include "process/profiler.h"
#include "process/self.h"
#include "signal/member.h"
#include "signal/module.h"
#include "source/heap/heap_gaps.h"
#include "source/host/attach.h"
#include "source/host/discovery.h"
#include "source/threads/threadcreate.h"

#include <errno.h>

static int create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                  void *argument, const void *caller) {
  const int error = attach_new_thread(handle, attributes, routine, argument);
  if (error == 0)
    threadcreate_note(caller);
  return error;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument) {
  if (self.is_ours)
    discovery_note_wrappers_work();
  else if (profiler_is_held_here())
    return create(handle, attributes, routine, argument, __builtin_return_address(0));
  return NEXT(pthread_create)(handle, attributes, routine, argument);
}

/* glibc makes these threads as it does any other, and keeps their result in the same word. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
  if (!profiler_is_held_here())
    return NEXT(thrd_create)(handle, routine, argument);
  const int error = create(handle, NULL, (void *(*)(void *))(uintptr_t)routine, argument,
                           __builtin_return_address(0));
  if (error == 0)
    return thrd_success;
  return error == ENOMEM ? thrd_nomem : thrd_error;
}

/* Registers our fork handlers first: other libraries may come here before our constructor. */
EXPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                             void *module) {
  lifecycle_register_fork_locks();
  return NEXT(__register_atfork)(prepare, parent, child, module);
}

static void settle_files(void *unused) {
  (void)unused;
  names_hold_files();
}

/* Only modules that samples have met are in the table. A pass of the reader that is under
 * way may have gone by our message. */
static void close_unloaded_files(void) {
  bool has_any = false;
  bool has_told = false;
  size_t cursor = 0;
  member_await_files();
  for (const struct module *module; (module = module_next_unloaded(&cursor)) != NULL;
       has_any = true)
    has_told |= member_tell_unload(module);
  if (has_any && collector_is_running())
    collector_call_within(settle_files, NULL, NS_PER_S / 2);
  if (has_told && member_await_pass())
    member_await_pass();
}

/* Next, the host may delete or replace the plugin's file, or unmount its disk. */
EXPORT int dlclose(void *handle) {
  heap_gaps_refresh();
  const int result = NEXT(dlclose)(handle);
  atomic_fetch_add_explicit(&loader.unloads, 1, memory_order_relaxed);
  if (profiler_is_held_here())
    close_unloaded_files();
  return result;
}

/* AddressSanitizer's shared library refuses to start after another preloaded one, which it fears
 * may replace malloc. A program's own definition of this comes first, and ASAN_OPTIONS still
 * applies. */
const char *__asan_default_options(void);
EXPORT __attribute__((no_sanitize("address", "undefined"))) const char *
__asan_default_options(void) {
  return "verify_asan_link_order=0";
}
