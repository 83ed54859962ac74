/* A writer takes an entry by counting it, fills in the text, and sets `is_ready` (release). Readers
 * pass over an entry until they see that (acquire). */
#include "source/heap/heap_gaps.h"

#include "base/bulky.h"
#include "collect/counted.h"
#include "signal/safe_read.h"
#include "source/tree/mirror.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { TEXT_BYTES = 448, PATH_BYTES = 256, NAMESPACES_MAX = 16 };

static struct gap {
  _Atomic bool is_ready, is_sent;
  char text[TEXT_BYTES];
} gaps[HEAP_GAPS_MAX] BULKY;
static _Atomic uint32_t taken_count; /* relaxed */

static const char *gap_text(uint32_t index) {
  return atomic_load_explicit(&gaps[index].is_ready, memory_order_acquire) ? gaps[index].text
                                                                           : NULL;
}

static uint32_t gap_count(void) {
  const uint32_t count = atomic_load_explicit(&taken_count, memory_order_relaxed);
  return MIN(count, HEAP_GAPS_MAX);
}

static void gaps_send(void) {
  for (uint32_t i = 0; i < gap_count(); i++)
    if (gap_text(i) != NULL && !atomic_load_explicit(&gaps[i].is_sent, memory_order_relaxed) &&
        mirror_comment(KIND_HEAP, gaps[i].text))
      atomic_store_explicit(&gaps[i].is_sent, true, memory_order_relaxed);
}

void heap_gaps_add(const char *path, const char *way) {
  char text[TEXT_BYTES];
  (void)snprintf(text, sizeof text,
                 COUNTED_HEAP_GAP "%.*s, which was opened with %s: its allocations are not "
                                  "counted, and blocks that it frees may show as in use",
                 PATH_BYTES, path, way);
  for (uint32_t i = 0; i < gap_count(); i++)
    if (strcmp(gap_text(i) ?: "", text) == 0)
      return;
  if (gap_count() == HEAP_GAPS_MAX)
    return;
  const uint32_t index = atomic_fetch_add_explicit(&taken_count, 1, memory_order_relaxed);
  if (index < HEAP_GAPS_MAX) {
    memcpy(gaps[index].text, text, strlen(text) + 1);
    atomic_store_explicit(&gaps[index].is_ready, true, memory_order_release);
  }
  gaps_send();
}

/* From version 2 on, which came with glibc 2.35, the loader links the lists of all namespaces. */
struct namespace {
  struct r_debug list;
  uintptr_t next;
};

/* The program's DT_DEBUG entry leads to the loader's own list. The symbol _r_debug may be a copy.
 */
static const struct namespace *namespace_first(void) {
  const struct link_map *program = _r_debug.r_map;
  for (const ElfW(Dyn) *at = program != NULL ? program->l_ld : NULL;
       at != NULL && at->d_tag != DT_NULL; at++)
    if (at->d_tag == DT_DEBUG)
      return (const struct namespace *)at->d_un.d_ptr;
  return NULL;
}

/* Another thread may be unloading the library, so the kernel copies what belongs to it. */
static void namespaces_add(void) {
  const struct namespace *first = namespace_first();
  uintptr_t next = first != NULL && first->list.r_version >= 2 ? first->next : 0;
  for (int i = 0; next != 0 && i < NAMESPACES_MAX; i++) {
    const struct namespace *other = (const struct namespace *)next;
    const struct link_map *head = other->list.r_map;
    struct link_map library;
    char path[PATH_BYTES] = "";
    if (head != NULL && safe_read(&library, (uintptr_t)head, sizeof library) == sizeof library &&
        safe_read(path, (uintptr_t)library.l_name, sizeof path - 1) > 0)
      heap_gaps_add(path, "dlmopen");
    next = other->next;
  }
}

/* A channel's reader has to be told before the process ends. */
__attribute__((destructor)) void heap_gaps_refresh(void) {
  if (&HEAP_LINK == NULL)
    return;
  const int saved_errno = errno;
  namespaces_add();
  gaps_send();
  errno = saved_errno;
}

void heap_gaps_describe(struct profile *profile) {
  heap_gaps_refresh();
  for (uint32_t i = 0; i < gap_count(); i++)
    if (gap_text(i) != NULL)
      profile_add_comment(profile, "%s", gaps[i].text);
}
