#include "cli/record/environment.h"

#include "base/memory.h"
#include "base/starts_with.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `entry` is NULL if there was no memory to make it. */
static void variables_add(struct variables *variables, char *entry) {
  variables->failed |= entry == NULL || !ARRAY_PUSH(&variables->entries, entry);
}

/* Whether the program inherits this entry of our environment. Of the library's variables, it
 * inherits only those that change neither what is profiled nor where the profile goes. */
static bool is_inherited(const char *entry, bool is_wall) {
  if (strcmp(entry, "CPUPROFILE_CLOCK=timer") == 0 || strcmp(entry, "CPUPROFILE_CLOCK=perf") == 0)
    return !is_wall;
  if (starts_with(entry, "CPUPROFILE"))
    return starts_with(entry, "CPUPROFILE_MODULE_DIR=") ||
           starts_with(entry, "CPUPROFILE_DEBUG_DIRS=");
  return !starts_with(entry, "LD_PRELOAD=");
}

/* musl's loader would find our library, fail to link it, and refuse to run the program. Only
 * glibc's expands $LIB, and musl's passes over a file that it cannot find. So the path takes that
 * detour, provided that it leads somewhere on this system. */
static const char *glibc_only_prefix(void) {
  return dlopen("/$LIB/libc.so.6", RTLD_LAZY | RTLD_NOLOAD) != NULL ? "/$LIB/../../../.." : "";
}

static int preload_append(struct buffer *list, struct folder *folder, const char *name,
                          struct error *error) {
  char path[PATH_MAX];
  const int result = folder_offer_library(folder, name, path, error);
  if (result == 0)
    buffer_printf(list, "%s%s%s", list->size > 0 ? ":" : "", glibc_only_prefix(), path);
  return result;
}

/* The user's libraries come last, so that the heap wrapper passes calls on to their allocator. */
static int variables_add_preload(struct variables *variables, const struct plan *plan,
                                 struct folder *folder, struct error *error) {
  struct buffer list = {0};
  int result = preload_append(&list, folder, "libcpuprof.so", error);
  const char *last = ""; /* kinds that share a library are neighbours */
  for (size_t i = 0; result == 0 && i < plan->item_count; i++) {
    const char *wrappers = plan->items[i].kind->wrappers ?: last;
    if (strcmp(wrappers, last) != 0)
      result = preload_append(&list, folder, wrappers, error);
    last = wrappers;
  }
  const char *users = getenv("LD_PRELOAD");
  if (users != NULL && users[0] != '\0')
    buffer_printf(&list, ":%s", users);
  const char *joined = buffer_terminate(&list);
  variables_add(variables,
                joined != NULL ? arena_printf(&variables->texts, "LD_PRELOAD=%s", joined) : NULL);
  buffer_free(&list);
  return result;
}

int variables_fill(struct variables *variables, const struct plan *plan, struct folder *folder,
                   const struct inbox *inbox, struct error *error) {
  for (char **entry = environ; *entry != NULL; entry++)
    if (is_inherited(*entry, plan->is_wall))
      variables_add(variables, *entry);
  const int result = variables_add_preload(variables, plan, folder, error);
  if (result < 0)
    return result;
  struct arena *texts = &variables->texts;
  for (const struct plan_item *item = plan->items; item < plan->items + plan->item_count; item++) {
    const struct kind_names *names = &kind_names[item->kind->id];
    if (item->rate != 0)
      variables_add(variables, arena_printf(texts, "%s=%ld", names->rate_variable, item->rate));
  }
  /* The wrappers that holders need would otherwise walk each waiter's stack too, for nothing. */
  if ((inbox->address.kinds & (1U << KIND_HOLDERS | 1U << KIND_BLOCK)) == 1U << KIND_HOLDERS)
    variables_add(variables, arena_printf(texts, "%s=0", kind_names[KIND_BLOCK].rate_variable));
  char entry[INBOX_ENTRY_SIZE];
  inbox_write_entry(inbox, entry);
  variables_add(variables, arena_printf(texts, "%s", entry));
  return !variables->failed && ARRAY_PUSH(&variables->entries, NULL) ? 0 : error_no_memory(error);
}

void variables_free(struct variables *variables) {
  memory_free((void *)variables->entries.items);
  arena_free(&variables->texts);
}
