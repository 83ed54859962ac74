#include "source/heap/deep_binding.h"

#include "source/heap/heap_gaps.h"
#include "source/heap/loaded.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

void __cxa_finalize(void *module) __attribute__((visibility("default")));

struct parties {
  uintptr_t address; /* in the plugin */
  struct loaded plugin, wrappers;
  struct loaded allocator; /* the first module after the wrappers that defines malloc */
  bool is_wrapped_again;   /* some module before the wrappers defines it too */
};

static bool is_found(const struct loaded *module) { return module->symbols != NULL; }

static int parties_note(struct dl_phdr_info *info, size_t size, void *context) {
  (void)size;
  struct parties *parties = context;
  if (loaded_holds(info, parties->address))
    parties->plugin = loaded_read(info);
  if (is_found(&parties->allocator))
    return is_found(&parties->plugin);
  const struct loaded module = loaded_read(info);
  const bool allocates = loaded_find(&module, "malloc") != 0;
  if (loaded_holds(info, (uintptr_t)&HEAP_LINK))
    parties->wrappers = module;
  else if (!is_found(&parties->wrappers))
    parties->is_wrapped_again |= allocates;
  else if (allocates)
    parties->allocator = module;
  return 0;
}

/* The loader does not tell how a library was opened, and the slots of malloc and free may still be
 * unbound. But the compiler's start files bind __cxa_finalize at once, and the wrappers define that
 * for this purpose. */
static bool is_deeply_bound(const struct loaded *plugin) {
  struct binding binding;
  for (size_t cursor = 0; loaded_next_binding(plugin, &cursor, &binding);)
    if (!binding.may_be_lazy && strcmp(binding.name, "__cxa_finalize") == 0)
      return *binding.slot != 0 && *binding.slot != (uintptr_t)__cxa_finalize;
  return false;
}

struct rival_search {
  const struct parties *parties;
  const char *name;
};

/* Before glibc 2.32 the loader exports an allocator of its own, which libc's always hides. */
static int is_rival(struct dl_phdr_info *info, size_t size, void *context) {
  (void)size;
  const struct rival_search *search = context;
  if (info->dlpi_phdr == search->parties->wrappers.info.dlpi_phdr ||
      info->dlpi_phdr == search->parties->allocator.info.dlpi_phdr ||
      info->dlpi_addr == getauxval(AT_BASE))
    return false;
  const struct loaded module = loaded_read(info);
  return loaded_find(&module, search->name) != 0;
}

/* Whether calls through the slot may still reach an allocator unseen. A C++ runtime's operators are
 * left alone, since they call malloc and free through slots of their own. */
static bool binding_mend(const struct parties *parties, const struct binding *binding) {
  const uintptr_t wrapper = loaded_find(&parties->wrappers, binding->name), target = *binding->slot;
  const uintptr_t real = wrapper != 0 ? loaded_find(&parties->allocator, binding->name) : 0;
  if (real == 0 || target == wrapper || strcmp(binding->name, "__cxa_finalize") == 0)
    return false;
  const bool is_unbound = binding->may_be_lazy && loaded_holds(&parties->plugin.info, target);
  const bool leads_to_real =
      is_unbound ? !dl_iterate_phdr(is_rival, &(struct rival_search){parties, binding->name})
                 : target == real;
  if (!leads_to_real)
    return is_unbound || strncmp(binding->name, "_Z", 2) != 0;
  return parties->is_wrapped_again || !loaded_rebind(&parties->plugin, binding->slot, wrapper);
}

void deep_binding_mend(const void *address) {
  if (&HEAP_LINK == NULL)
    return;
  const int saved_errno = errno;
  struct parties parties = {.address = (uintptr_t)address};
  dl_iterate_phdr(parties_note, &parties);
  bool is_unseen = false;
  struct binding binding;
  if (is_found(&parties.allocator) && is_deeply_bound(&parties.plugin))
    for (size_t cursor = 0; loaded_next_binding(&parties.plugin, &cursor, &binding);)
      is_unseen |= binding_mend(&parties, &binding);
  if (is_unseen)
    heap_gaps_add(parties.plugin.info.dlpi_name, "RTLD_DEEPBIND");
  errno = saved_errno;
}
