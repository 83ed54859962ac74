/* The file that one process writes, again and again, for a path in the environment.
 *
 * The first process of a tree takes the path itself, and replaces what an earlier run left there.
 * Any other takes the first free name of path_PID, path_PID_1 and so on. Nobody replaces a file
 * that is another's: a writer keeps its file locked, and checks that the name is still its own.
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
  struct stat written;       /* to know that file again */
  int fd;                    /* that file, or -1 */
};

/* Takes the path `value` of the variable `name`. Returns 1, or 0 if that is NULL, or a negative
 * errno value. */
int destination_init(struct destination *destination, const char *name, const char *value,
                     struct error *error);

/* For a path that the program names, which makes this the first process. */
int destination_init_path(struct destination *destination, const char *path, struct error *error);

/* Opens the folder, and tells whether the path is a device or a pipe, which is written only once.
 */
int destination_open(struct destination *destination, bool *is_stream, struct error *error);

/* Replaces our file, whole. Where the folder no longer lets us, it is rewritten in place. */
int destination_write(struct destination *destination, const struct buffer *bytes,
                      struct error *error);

/* Leaves our file as it is. The next write makes another. */
void destination_leave_file(struct destination *destination);

/* Its descriptors were in a table that is gone. */
void destination_forget_descriptors(struct destination *destination);

/* In a forked child. */
void destination_inherit(struct destination *destination);

#endif
