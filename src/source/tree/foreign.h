#ifndef CPUPROF_SOURCE_TREE_FOREIGN_H
#define CPUPROF_SOURCE_TREE_FOREIGN_H
/* Tells the channel's reader of a program that will not load our library, so that the reader can
 * sample it from outside: one that is static, has another libc, or is run without LD_PRELOAD.
 *
 * Both calls are safe in a vfork child, keep errno, and do nothing outside cpuprof record.
 */

#include <stdbool.h>

/* Before an exec of `path`, which is relative to `folder` as for execveat, or else is searched for
 * in PATH. It gives the reader a moment to attach. */
void foreign_note_exec(int folder, const char *path, bool searches, char *const *environment);

/* For a child that posix_spawn has started. */
void foreign_note_child(int pid, char *const *environment);

#endif
