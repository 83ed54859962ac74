/* The sink that keeps one file up to date, in the format that its name asks for. */
#ifndef CPUPROF_SINK_FILE_FILE_H
#define CPUPROF_SINK_FILE_FILE_H

#include "sink/file/destination.h"
#include "sink/sink.h"

/* Hooks that make the file what users of gperftools' interface expect. Either may be NULL. */
struct file_manners {
  /* Encodes in place of the format that the file's name asks for. It may modify the profile. */
  int (*encode_addresses)(struct profile *profile, struct buffer *out, struct error *error);
  void (*announce)(const struct profile *profile, size_t file_size); /* after the last write */
};

/* Takes a copy of the destination. NULL without memory. */
struct sink *file_sink_create(const struct destination *destination, struct file_manners manners);

/* The path as the program gave it, where that differs from the destination's. At most
 * FILE_SINK_NAME_MAX - 1 bytes are kept. */
enum { FILE_SINK_NAME_MAX = 1024 };
void file_sink_set_name(struct sink *sink, const char *name);
/* That path, with what the destination has added to its file's name, such as the process id. */
void file_sink_get_name(const struct sink *sink, char name[FILE_SINK_NAME_MAX]);

#endif
