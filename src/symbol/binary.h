/* A module's file: finds it, makes sure that it is the one that ran, and keeps what was read. */
#ifndef CPUPROF_SYMBOL_BINARY_H
#define CPUPROF_SYMBOL_BINARY_H

#include "elf/excerpt.h"
#include "elf/function_bounds.h"
#include "elf/symbols.h"

/* Changes when a file is replaced or written to, but not when it is renamed or deleted. */
struct file_stamp {
  uint64_t device, inode, size, modified_ns;
};

/* For an excerpt that has outlived its descriptor table: the next one may be the host's. */
enum { BINARY_NO_DESCRIPTOR_EVER = -2 };

struct binary {
  const char *path, *build_id;
  bool own_process;
  bool was_given;                  /* by binary_take_file, so its path need not lead to it */
  bool is_from_memory;             /* it has no build id, and binary_take_excerpt gave its stamp */
  int held_fd;                     /* or -1 */
  unsigned uses;                   /* see holdings.h */
  struct elf_excerpt *excerpt;     /* or NULL */
  struct file_stamp excerpt_stamp; /* of the file that it was made from */
  int excerpt_fd;                  /* the same as a file, once a child has needed it; or -1 */
  struct file_stamp stamp;  /* of the file last accepted, or first seen; zero if there was none */
  struct elf_source source; /* between binary_open and binary_close */
  struct elf_image image;
  struct elf_symbols symbols;
  struct function_index functions;
  bool has_image, has_symbols;
};

/* Copies the strings. A module without a build id is from now on tied to the file that is at `path`
 * at this moment; in our own process, only if that file is mapped. NULL when memory runs out. */
struct binary *binary_create(const char *path, const char *build_id, bool own_process);
void binary_free(struct binary *binary);

/* Notes that a module was loaded again from the same path. If the file has changed, and no build id
 * tells the two apart, neither module gets names from now on. */
void binary_note_load(struct binary *binary);

/* Sets `source` and `image`. Returns 0, -ENOMEM, or -ENOENT if the right file is out of reach; an
 * image that was read earlier then remains. */
int binary_open(struct binary *binary);
void binary_close(struct binary *binary);
/* Whether there is a file or an excerpt to open. */
bool binary_is_in_reach(struct binary *binary);

/* For a module without a build id that has just been loaded: ties it to the file that the thread
 * sees at `path`, which may be in another mount namespace. */
void binary_look_as(struct binary *binary, int tid);

/* Keeps the file open, if it can be found. Unless `tid` is 0, that thread's root and program are
 * tried too. */
void binary_hold(struct binary *binary, int tid);
/* Makes `fd` the held descriptor, unless that is not needed: then the caller keeps it. `is_new`
 * says that no file has stood for the module yet. Two different ones are treated as in
 * binary_note_load. */
bool binary_take_file(struct binary *binary, int fd, bool is_new);
/* Makes `fd` the held descriptor if its build id fits, or else closes it. It may be -1. */
bool binary_hold_descriptor(struct binary *binary, int fd);
/* Closes that file, and frees its index of symbols. */
void binary_let_go(struct binary *binary);

/* As elf_excerpt_create. The excerpt is read whenever the file is out of reach. */
bool binary_make_excerpt(struct binary *binary, size_t most, size_t most_with_dwarf);
/* Takes over an excerpt from a process's memory, or NULL, and says whether it is kept. For a module
 * without a build id, two different ones are treated as in binary_note_load. */
bool binary_take_excerpt(struct binary *binary, struct elf_excerpt *excerpt);
void binary_drop_excerpt(struct binary *binary);

/* Replaces the content of `path` with a terminated one by which a child process can read an open
 * binary. Returns 0, -ENOMEM, or -ENOENT if there is none. */
int binary_path_for_child(struct binary *binary, struct buffer *path);

bool binary_is_vdso(const struct binary *binary);

/* As elf_symbols_name, for an open binary. The first call builds the index. */
int binary_symbol(struct binary *binary, uint64_t address, const char **name);

/* As function_bounds_find, for an open binary. */
static inline bool binary_function(struct binary *binary, uint64_t address,
                                   struct function_bounds *bounds) {
  return function_bounds_find(&binary->functions, &binary->image, &binary->source, address, bounds);
}

#endif
