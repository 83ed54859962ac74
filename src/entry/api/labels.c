/* Labels. These run on every request of a service, so success skips call_begin. */
#include "source/host/labels.h"
#include "cpuprof.h"
#include "entry/api/call.h"
#include "profile/profile.h"

#include <errno.h>
#include <string.h>

_Static_assert(CPUPROF_MAX_LABELS == LABELS_MAX && CPUPROF_MAX_LABEL_BYTES == LABELS_MAX_BYTES,
               "the header states the engine's limits");

EXPORT int cpuprof_label_set(const char *key, const char *value) {
  if (key == NULL || key[0] == '\0')
    return call_refuse(EINVAL, "a label needs a key that is not NULL or empty");
  if (key[0] == PROFILE_LABEL_THREAD[0] && strcmp(key, PROFILE_LABEL_THREAD) == 0)
    return call_refuse(EINVAL, "the label `thread` holds the thread's name: use another key");
  const int result = labels_set(key, value != NULL && value[0] != '\0' ? value : NULL);
  if (result == 0)
    return 0;
  return result == -ENOMEM
             ? call_refuse(ENOMEM, "out of memory for this thread's labels")
             : call_refuse(ENOSPC,
                           "a thread can have 16 labels, of 1000 bytes in all: remove some");
}

EXPORT const char *cpuprof_label_get(const char *key) {
  return key != NULL ? labels_get(key) : NULL;
}
