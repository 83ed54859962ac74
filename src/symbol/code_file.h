/* All that names one module's code: its symbols, its debug file, MiniDebugInfo, Go's table, its
 * PLT, its IFUNCs and the bounds of its functions. Each is read when it is first needed. */
#ifndef CPUPROF_SYMBOL_CODE_FILE_H
#define CPUPROF_SYMBOL_CODE_FILE_H

#include "elf/function_bounds.h"
#include "elf/go_file.h"
#include "elf/ifunc.h"
#include "elf/mini_debug.h"
#include "symbol/binary.h"
#include "symbol/symbolizer.h"

struct code_file {
  const struct symbolizer_options *options;
  struct binary *binary; /* at `path`, unless the user gave another file */
  struct binary *debug;  /* or NULL */
  struct mini_debug mini;
  struct go_table go; /* empty unless it is a Go program */
  uint64_t go_offset;
  struct ifunc_choices ifuncs;
  bool has_stand_in, go_searched, ifuncs_loaded, debug_searched, mini_loaded;
  bool is_open, debug_is_open;
  struct function_bounds last_bounds; /* found since it was opened; or empty */
  struct buffer text;
  char path[]; /* as the profile has it */
};

/* `options` must outlive it. NULL when memory runs out. */
struct code_file *code_file_create(const char *path, const char *build_id,
                                   const struct symbolizer_options *options);
void code_file_free(struct code_file *file);

/* Refuses from now on a file without a build id that was written after `time_ns` (since the Unix
 * epoch), unless the user named it: nothing shows that it is the one that ran. */
void code_file_refuse_newer(struct code_file *file, uint64_t time_ns);

/* Opens what is within reach. Returns 0 or -ENOMEM; close it either way. */
int code_file_open(struct code_file *file);
void code_file_close(struct code_file *file);

/* Converts an address in a mapping, by the headers that an earlier code_file_open found. */
bool code_file_link_address(const struct code_file *file, const struct mapping *mapping,
                            uint64_t address, uint64_t *link_address);

/* The rest need an open file, and take link-time addresses. */

/* As elf_symbols_name. */
int code_file_name(struct code_file *file, uint64_t address, const char **name);

/* The start of the function that holds an address, or else the address. */
uint64_t code_file_function_start(struct code_file *file, uint64_t address);

/* As symbolizer_dwarf_path. */
int code_file_dwarf_path(struct code_file *file, struct buffer *path);

#endif
