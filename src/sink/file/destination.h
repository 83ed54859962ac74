/* The file that one process writes, again and again, for a path in the environment.
 *
 * The first process of a tree takes the path itself, and replaces what an earlier run left there.
 * Any other takes the first free name of path_PID, path_PID_1 and so on. No process replaces the
 * file of another: a writer keeps its file locked, and checks that the name is still its own and
 * that nothing else has written into the file.
 *
 * On the collector, the folder and the file stay open, so they outlast a chroot or a change of
 * user. */
#ifndef CPUPROF_SINK_FILE_DESTINATION_H
#define CPUPROF_SINK_FILE_DESTINATION_H

#include "base/buffer.h"
#include "base/file.h"

#include <sys/stat.h>

struct destination {
  char pattern[PATH_MAX]; /* absolute; %p stands for the process id */
  bool is_first;
  bool always_has_pid; /* even the first process adds its id */
  bool has_pid_last;   /* after the extension, as in gperftools */
  int serial;          /* a last extension, as in path.0; negative for none */

  struct file_target target; /* the pattern's; its folder is AT_FDCWD while closed */
  char name[NAME_MAX + 1];   /* of our file in that folder; empty until we have one */
  struct stat written;       /* to recognize that file by its inode and its size */
  struct stat root;          /* of the process, when the folder was opened */
  int fd;                    /* that file, or -1 */
  uint32_t table_number;     /* of the two descriptors: see collector_table_number */
};

/* For the first process. `name` says in an error where the path came from. */
int destination_init(struct destination *destination, const char *name, const char *path,
                     struct error *error);

/* For a destination that has no file yet. The copy has a descriptor of its own for the folder. */
void destination_copy(struct destination *to, const struct destination *from);
void destination_close(struct destination *destination);

/* Opens the folder, and tells whether the path is a device or a pipe. Those are written once. */
int destination_open(struct destination *destination, bool *is_stream, struct error *error);

/* Replaces our file by a rename or, if the folder no longer allows that, rewrites it in place. */
int destination_write(struct destination *destination, const struct buffer *bytes,
                      struct error *error);

/* Leaves our file as it is. The next write makes another. */
void destination_leave_file(struct destination *destination);

/* In a forked child, which is not the first process, and counts its serials from 0. */
void destination_inherit(struct destination *destination);

#endif
