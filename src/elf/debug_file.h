/* Finds the separate file that holds a module's symbols and DWARF. */
#ifndef CPUPROF_ELF_DEBUG_FILE_H
#define CPUPROF_ELF_DEBUG_FILE_H

#include "elf/image.h"

/* A string that is not known may be NULL or empty. */
struct debug_query {
  const char *build_id; /* lower-case hex; the file must have this one */
  const char *link;     /* the name in .gnu_debuglink, or the path in .gnu_debugaltlink */
  uint32_t link_crc;    /* the file must have this CRC-32, if there is no build id */
  const char *origin;   /* the path of the file that holds the link */
  const char *folders;  /* the user's, colon-separated; searched before /usr/lib/debug */
};

/* Tries FOLDER/.build-id/xx/rest.debug in each folder; then the link beside the origin (or as it
 * is, if absolute), in .debug/ there, under FOLDER/origin's folder/, and in FOLDER itself. The
 * origin itself is never the answer. Returns a descriptor that the caller closes, with its
 * terminated path in `path`, or -ENOENT or -ENOMEM. */
int debug_file_open(const struct debug_query *query, struct buffer *path);

/* The same for a module, by its own build id and .gnu_debuglink. */
int debug_file_open_for(const struct elf_image *image, const struct elf_source *source,
                        const char *origin, const char *folders, struct buffer *path);

#endif
