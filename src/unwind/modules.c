#include "unwind/modules.h"

#include "base/bulky.h"
#include "base/deleted.h"
#include "base/valgrind.h"
#include "compat/find_object.h"
#include "signal/machine.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <ucontext.h>
#include <unistd.h>

static const struct link_map *link_map_at(uintptr_t address) {
  struct dl_find_object object;
  return loader.find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

static const struct link_map *ask_loader(uintptr_t address) {
  const struct link_map *map = NULL;
  return dladdr1((void *)address, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP) != 0 ? map : NULL;
}

static void never_run(void) {}

/* Finds the function that a fiber returns to, which libc does not name, by making a fiber. */
static uintptr_t find_fiber_entry(void) {
  static uintptr_t stack[64];
  static ucontext_t fiber;
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber, never_run, 0);
  const struct registers registers = machine_registers(&fiber);
  return MACHINE_HAS_LR ? registers.lr : *(const uintptr_t *)registers.sp;
}

static bool read_link(const char *link, char path[PATH_MAX]) {
  const ssize_t length = readlink(link, path, PATH_MAX - 1);
  if (length <= 0)
    return false;
  path[deleted_cut(path, (size_t)length)] = '\0';
  return true;
}

/* /proc/self/exe is gone once the main thread ends, and qemu-user points thread-self at qemu. When
 * the loader is run as a command, both name the loader. */
static const char *find_program_path(void) {
  static char path[PATH_MAX] BULKY;
  if (getauxval(AT_BASE) != 0 &&
      (read_link("/proc/self/exe", path) || read_link("/proc/thread-self/exe", path)))
    return path;
  memccpy(path, (const char *)getauxval(AT_EXECFN) ?: "", '\0', sizeof path - 1);
  return path;
}

/* Of libc and the loader, whichever comes later in the loader's list. */
static const struct link_map *find_last_permanent(const struct link_map *(*find)(uintptr_t)) {
  const struct link_map *libc = find((uintptr_t)gnu_get_libc_version());
  const struct link_map *own = find(getauxval(AT_BASE));
  for (const struct link_map *at = own; at != NULL; at = at->l_prev)
    if (at == libc)
      return own;
  return libc;
}

/* dladdr is the slower, as it searches the module's symbols too. */
static void choose_finder(void) {
  loader.find_object = (__typeof__(loader.find_object))dlsym(RTLD_DEFAULT, "_dl_find_object");
  loader.last_permanent = find_last_permanent(loader.find_object ? link_map_at : ask_loader);
  if (loader.find_object != NULL)
    return;
  Dl_info info;
  if (loader.last_permanent != NULL && dladdr(loader.last_permanent->l_ld, &info) != 0)
    stand_in_prepare(loader.last_permanent, info.dli_fbase);
  stand_in_note_loader(getauxval(AT_BASE));
  loader.find_object = stand_in_find_object;
}

void modules_init(void) {
  choose_finder();
  loader.program = loader.last_permanent;
  while (loader.program != NULL && loader.program->l_prev != NULL)
    loader.program = loader.program->l_prev;
  loader.program_headers = getauxval(AT_PHDR);
  loader.program_header_count = getauxval(AT_PHNUM);
  loader.program_path = find_program_path();
  loader.is_valgrind = valgrind_is_running();
  loader.vdso = getauxval(AT_SYSINFO_EHDR);
  loader.fiber_entry = find_fiber_entry();
  modules_note_own(&loader);
}

void modules_note_own(const void *address) {
  struct dl_find_object own;
  if (loader.own_count == OWN_LIBRARIES || loader.find_object((void *)address, &own) != 0 ||
      own.dlfo_link_map == loader.program)
    return;
  const uintptr_t low = (uintptr_t)own.dlfo_map_start;
  loader.own[loader.own_count++] = (struct own_range){low, (uintptr_t)own.dlfo_map_end - low};
}

const struct module *module_find(uintptr_t address) {
  static struct module_draft draft BULKY;
  return loader.find_object != NULL ? module_at(address, true, &draft) : NULL;
}

const struct module *module_of_frame(const void *unused, uint64_t frame) {
  (void)unused;
  if (frame_module_id(frame) != 0)
    return module_by_id(frame_module_id(frame));
  const struct module *module = module_find(frame);
  return module != NULL && module->is_permanent ? module : NULL;
}

const struct module *module_main(void) { return module_find(getauxval(AT_ENTRY)); }

static bool has_go_note(const char *notes, size_t size, size_t alignment) {
  const size_t mask = alignment == 8 ? 7 : 3;
  for (size_t at = 0; at + sizeof(Elf64_Nhdr) + sizeof "Go" <= size;) {
    const Elf64_Nhdr *note = (const void *)(notes + at);
    if (note->n_namesz >= sizeof "Go" && memcmp(note + 1, "Go", sizeof "Go") == 0)
      return true;
    at = (((at + sizeof *note + note->n_namesz + mask) & ~mask) + note->n_descsz + mask) & ~mask;
  }
  return false;
}

bool module_main_is_go(void) {
  const Elf64_Phdr *headers = (const Elf64_Phdr *)loader.program_headers;
  for (size_t i = 0; loader.program != NULL && i < loader.program_header_count; i++) {
    const char *notes = (const char *)(loader.program->l_addr + headers[i].p_vaddr);
    if (headers[i].p_type == PT_NOTE && headers[i].p_memsz > 0 &&
        link_map_at((uintptr_t)notes) != NULL &&
        has_go_note(notes, headers[i].p_memsz, headers[i].p_align))
      return true;
  }
  return false;
}

bool module_main_has_libraries(void) {
  const Elf64_Dyn *entry = loader.program != NULL ? loader.program->l_ld : NULL;
  while (entry != NULL && entry->d_tag != DT_NEEDED && entry->d_tag != DT_NULL)
    entry++;
  return entry == NULL || entry->d_tag == DT_NEEDED;
}
