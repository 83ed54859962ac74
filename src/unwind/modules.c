#include "unwind/modules.h"

#include "base/array.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "signal/safe_read.h"
#include "unwind/code_reader.h"
#include "unwind/module_layout.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static struct module *modules[CODE_MAX_MODULES];
static size_t count;
static const struct link_map *last_permanent, *main_map;
static char main_path[PATH_MAX];

static const struct link_map *link_map_at(uintptr_t address) {
  struct dl_find_object object;
  return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

/* The loader lists modules in the order of loading, so whatever precedes libc or the loader itself
 * came with the program. That part of the list never changes, and needs no lock. */
static bool is_permanent(const struct link_map *map) {
  for (const struct link_map *at = last_permanent; at != NULL; at = at->l_prev)
    if (at == map)
      return true;
  return false;
}

/* A path that would be too long stays relative. */
static void make_absolute(char path[PATH_MAX], const char *name) {
  if (file_make_absolute(name, path, PATH_MAX) < 0)
    snprintf(path, PATH_MAX, "%s", name);
}

static bool read_link(const char *link, char path[PATH_MAX]) {
  static const char deleted[] = " (deleted)";
  ssize_t length = readlink(link, path, PATH_MAX - 1);
  if (length <= 0)
    return false;
  path[length] = '\0';
  length -= (ssize_t)strlen(deleted);
  if (length > 0 && strcmp(path + length, deleted) == 0)
    path[length] = '\0';
  return true;
}

/* /proc/self/exe is gone once the main thread ends, and qemu-user points thread-self at qemu. */
static bool read_program_path(char path[PATH_MAX]) {
  return read_link("/proc/self/exe", path) || read_link("/proc/thread-self/exe", path);
}

void modules_init(void) {
  last_permanent = link_map_at((uintptr_t)gnu_get_libc_version());
  const struct link_map *libc = last_permanent;
  const struct link_map *loader = link_map_at(getauxval(AT_BASE));
  if (loader != NULL) {
    last_permanent = loader;
    if (!is_permanent(libc))
      last_permanent = libc;
  }
  for (main_map = last_permanent; main_map != NULL && main_map->l_prev != NULL;)
    main_map = main_map->l_prev;

  /* When the loader is run as a command, /proc names the loader. See find_path for the rest. */
  const char *name = (const char *)getauxval(AT_EXECFN);
  if ((loader == NULL || !read_program_path(main_path)) && name != NULL)
    snprintf(main_path, sizeof main_path, "%s", name);
}

/* A relative name was relative to a directory that the host may have left, so ask the kernel. */
static void find_path(char path[PATH_MAX], const char *name, const struct module *module) {
  char link[80];
  snprintf(link, sizeof link, "/proc/self/map_files/%lx-%lx", module->segments[0].start,
           module->segments[0].limit);
  if (module->code.map_start == getauxval(AT_SYSINFO_EHDR))
    snprintf(path, PATH_MAX, "[vdso]");
  else if (name[0] == '/' || !read_link(link, path))
    make_absolute(path, name);
}

/* Finds a known module that has no build id, and was in doubt after a dlclose but is still
 * there. */
static struct module *find_unconfirmed(const struct module *found) {
  for (size_t i = 0; i < count && found->code.has_weak_fingerprint; i++) {
    const struct code_module *code = &modules[i]->code;
    if (code->map_start == found->code.map_start && code->text_end == found->code.text_end &&
        code->has_weak_fingerprint && code->fingerprint == found->code.fingerprint &&
        modules[i]->name_hash == found->name_hash)
      return modules[i];
  }
  return NULL;
}

static struct module *publish(const struct module *found, const char *path) {
  if (count == CODE_MAX_MODULES) {
    atomic_store_explicit(&code_map.full, true, memory_order_relaxed);
    return NULL;
  }
  const size_t chunks = (found->code.text_end - found->code.text_start) >> RULE_CHUNK_SHIFT;
  struct module *module = memory_alloc(sizeof *module + strlen(path) + 1);
  void *directory = memory_alloc(chunks * sizeof *module->code.chunks);
  if (module == NULL || directory == NULL) {
    memory_free(module);
    memory_free(directory);
    return NULL;
  }
  memcpy(module, found, offsetof(struct module, path));
  memcpy(module->path, path, strlen(path) + 1);
  module->code.chunks = directory;
  modules[count++] = module;
  module->code.id = (uint16_t)count;

  /* There are twice as many slots as modules. The release pairs with code_map_module. */
  for (size_t attempt = 0;; attempt++) {
    _Atomic(struct code_module *) *slot =
        &code_map.modules[code_module_slot(module->code.map_start, attempt)];
    if (atomic_load_explicit(slot, memory_order_relaxed) == NULL) {
      atomic_store_explicit(slot, &module->code, memory_order_release);
      return module;
    }
  }
}

static bool still_loaded(uintptr_t address, const struct dl_find_object *object,
                         const struct module *found) {
  struct dl_find_object again;
  return found->code.permanent ||
         (_dl_find_object((void *)address, &again) == 0 &&
          again.dlfo_link_map == object->dlfo_link_map &&
          again.dlfo_map_start == object->dlfo_map_start &&
          safe_read_equals(found->code.fingerprint_address, found->code.fingerprint));
}

/* The loader may free the link map while we read it, so everything is copied, and checked after. */
static struct module *learn(uintptr_t address, const struct dl_find_object *object) {
  static char name[PATH_MAX];
  static char path[PATH_MAX];
  const uint32_t unloads = atomic_load_explicit(&code_map.unloads, memory_order_relaxed);
  const bool is_main = object->dlfo_link_map == main_map;
  struct module found = {.code.permanent = is_permanent(object->dlfo_link_map)};
  struct link_map map;
  code_reader_reset(0, 0);
  if (!code_reader_copy(&map, (uintptr_t)object->dlfo_link_map, sizeof map) ||
      !module_layout_read(&found, (uintptr_t)object->dlfo_map_start, map.l_addr, is_main))
    return NULL;
  size_t length = 0;
  while (length < sizeof name - 1 &&
         code_reader_copy(name + length, (uintptr_t)map.l_name + length, 1) && name[length] != '\0')
    length++;
  name[length] = '\0';
  found.name_hash = hash_bytes(name, length, 0);

  struct module *module = find_unconfirmed(&found);
  if (module == NULL)
    find_path(path, is_main ? main_path : name, &found);
  if (!still_loaded(address, object, &found))
    return NULL;
  if (module == NULL)
    module = publish(&found, path);
  if (module != NULL)
    atomic_store_explicit(&module->code.confirmed_at_unloads, unloads, memory_order_relaxed);
  return module;
}

struct module *module_find(uintptr_t address) {
  struct dl_find_object object;
  if (_dl_find_object((void *)address, &object) != 0)
    return NULL;
  struct module *known = (struct module *)code_map_module((uintptr_t)object.dlfo_map_start);
  return known != NULL ? known : learn(address, &object);
}

bool module_is_current(const struct module *module) {
  return module->code.permanent ||
         safe_read_equals(module->code.fingerprint_address, module->code.fingerprint);
}

const struct module *module_of_frame(uint64_t frame) {
  if (profile_module_id(frame) != 0)
    return module_by_id(profile_module_id(frame));
  const struct module *module = module_find(frame);
  return module != NULL && module->code.permanent ? module : NULL;
}

const struct module *module_main(void) { return module_find(getauxval(AT_ENTRY)); }

size_t module_count(void) { return count; }

const struct module *module_by_id(size_t id) { return id - 1 < count ? modules[id - 1] : NULL; }
