#ifndef CPUPROF_SOURCE_OUTSIDE_FILES_H
#define CPUPROF_SOURCE_OUTSIDE_FILES_H
/* The files that other processes have mapped. Each is opened once, as its process sees it, and only
 * if it is the very file that is mapped. */

#include "source/outside/proc.h"
#include "unwind/copy/file_rules.h"

struct mapped_file {
  uint64_t device, inode; /* as the mapping has them */
  struct stat status;
  struct elf_source source;
  struct elf_image image;
  struct file_rules rules;
  const char *trouble; /* why it cannot be read, to follow its path in a sentence; or NULL */
  size_t uses;
  bool is_announced;
  char path[];
};

/* Zero is empty but for the first two. */
struct mapped_files {
  const char *debug_folders;
  int64_t began_s; /* when sampling began, since the epoch */
  ARRAY(struct mapped_file *) all;
};

/* Returns the file with one more use. NULL for a mapping that has none, or without memory. */
struct mapped_file *mapped_files_open(struct mapped_files *files, int tid,
                                      const struct proc_mapping *mapping);

/* Closes files that have no use: those that are deleted, and the oldest of too many. */
void mapped_files_sweep(struct mapped_files *files);
void mapped_files_free(struct mapped_files *files);

#endif
