/* The modules that walks have met, learned one at a time from the loader's _dl_find_object.
 *
 * An entry means "this build at this address", and is never removed. When a library is replaced,
 * the old entry merely stops matching: the loader says what is mapped at an address, and a word of
 * the build id says whether that is still the latest entry for it. Any thread or handler may add
 * one. It takes an id and some room (relaxed), fills that, and stores a pointer in each index
 * (release), which readers load (acquire). Two threads that race may each add the same module. */
#ifndef CPUPROF_SIGNAL_MODULE_H
#define CPUPROF_SIGNAL_MODULE_H

#include "compat/libc.h"
#include "elf/build_id.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { MODULE_MAX_COUNT = 8192, MODULE_MAX_SEGMENTS = 4, MODULE_MAX_PATH = 4096 };

/* A frame is an address with, above its 48 bits, the id of its module if that can be unloaded. */
enum { FRAME_MODULE_SHIFT = 48 };

/* A kernel address has all those bits set, and so is a frame of this module as it stands. */
enum { KERNEL_MODULE_ID = UINT16_MAX };
#define KERNEL_START (UINT64_MAX << FRAME_MODULE_SHIFT)
#define KERNEL_UNKNOWN_FRAME UINT64_MAX /* somewhere in the kernel */

static inline uintptr_t frame_address(uint64_t frame) {
  return frame & ((UINT64_C(1) << FRAME_MODULE_SHIFT) - 1);
}

static inline uint16_t frame_module_id(uint64_t frame) {
  return (uint16_t)(frame >> FRAME_MODULE_SHIFT);
}

struct module_segment {
  uintptr_t start, limit;
  uint64_t file_offset;
};

/* Its path follows it in memory: see module_path. */
struct module {
  uintptr_t map_start; /* as the loader reports it */
  uintptr_t text_start, text_end;
  uintptr_t cfi_header;          /* the address of .eh_frame_hdr, or 0 */
  uintptr_t cfi_low, cfi_high;   /* the segment that holds it */
  uintptr_t fingerprint_address; /* a word that tells this build from others */
  uint32_t fingerprint;
  uint16_t id; /* from 1 */
  bool is_permanent;
  /* Without a build id the fingerprint is weak, and the entry holds only until the next unload. */
  bool has_weak_fingerprint;
  _Atomic bool is_gone; /* seen to be unloaded, and not met again since; relaxed */
  int tid;              /* of the thread that met it, whose root its path is in */
  /* A walk sets the first when it finds no rule (relaxed). Rules from the file then go into the
   * second (release), if it has any: see unwind/file_tables.h. */
  _Atomic bool wants_tables;
  _Atomic(const struct module_tables *) tables;
  _Atomic uint32_t confirmed_at_unloads;
  _Atomic uint32_t told_in_turn;                       /* for signal/member.c */
  uint32_t segment_count, path_size;                   /* with its terminator */
  uint64_t name_hash;                                  /* of the loader's name for it */
  struct module_segment segments[MODULE_MAX_SEGMENTS]; /* the executable ones */
  char build_id[2 * BUILD_ID_MAX + 1];
};

/* Absolute where that can be known; "[vdso]" for the vDSO. */
static inline const char *module_path(const struct module *module) {
  return (const char *)(module + 1);
}

struct link_map;

enum { OWN_LIBRARIES = 3 };

/* unwind/modules.c sets this at load. */
struct loader {
  int (*find_object)(void *address, struct dl_find_object *result); /* signal-safe */
  const struct link_map *program, *last_permanent;
  uintptr_t program_headers, program_header_count, vdso;
  const char *program_path;
  /* The memory of this library, unless it is part of the program, and of the wrappers'. */
  struct own_range {
    uintptr_t low, size;
  } own[OWN_LIBRARIES];
  size_t own_count;
  bool is_valgrind;         /* the process runs under that */
  uintptr_t fiber_entry;    /* the return address that makecontext gives a new stack */
  _Atomic uint32_t unloads; /* calls of dlclose that we have seen; relaxed */
};

extern struct loader loader;

/* Whether the frame is in one of our libraries, from index `first` of loader.own on. */
static inline bool frame_is_own(uint64_t frame, size_t first) {
  for (size_t i = first; i < loader.own_count; i++)
    if (frame_address(frame) - loader.own[i].low < loader.own[i].size)
      return true;
  return false;
}

/* Working space that a handler's stack lacks. */
struct module_draft {
  bool may_vanish; /* another thread may unload the module while it is read */
  uintptr_t bias;
  struct dl_find_object object;
  Elf64_Ehdr elf_header;
  Elf64_Phdr header;
  struct module module;
  _Alignas(8) char text[MODULE_MAX_PATH]; /* its notes, and then its path */
  char link[64];
};

/* What is mapped at `address` now. NULL outside any module, or when there is no room for more. */
const struct module *module_at(uintptr_t address, bool may_vanish, struct module_draft *draft);

/* Whether the module is still the one that is mapped at its address. */
bool module_is_current(const struct module *module);

/* Marks the next module after the id *cursor that has been unloaded, and returns it; or NULL. */
const struct module *module_next_unloaded(size_t *cursor);

/* Ids run from 1 to module_count(). One whose module is still being added gives NULL. */
size_t module_count(void);
const struct module *module_by_id(size_t id);

/* For module.c. These fill in draft->module from its program headers, and put its path into
 * draft->text. Without `map_start` the headers are the program's. */
bool module_read_layout(struct module_draft *draft, uintptr_t map_start);
bool module_read_path(struct module_draft *draft, uintptr_t name);
bool module_read(const struct module_draft *draft, void *to, uintptr_t from, size_t size);

#endif
