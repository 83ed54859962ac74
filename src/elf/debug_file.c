#include "elf/debug_file.h"

#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

enum { CRC_STEP_BYTES = 1 << 16 };

static const char SYSTEM_FOLDER[] = "/usr/lib/debug";

struct search {
  const struct debug_query *query;
  struct buffer *path;
  const char *home; /* the origin's folder, with its last slash; not terminated */
  int home_length;
  struct stat origin;
  int result; /* -ENOENT while the search goes on */
};

static bool is_given(const char *text) { return text != NULL && text[0] != '\0'; }

static int crc_check(const struct elf_source *source, uint32_t expected) {
  uint8_t *block = memory_alloc(CRC_STEP_BYTES);
  if (block == NULL)
    return -ENOMEM;
  uLong crc = 0;
  uint64_t done = 0;
  while (done < source->size) {
    const size_t step = MIN(source->size - done, (uint64_t)CRC_STEP_BYTES);
    if (!elf_source_read(source, done, block, step))
      break;
    crc = crc32(crc, block, (uInt)step);
    done += step;
  }
  memory_free(block);
  return done == source->size && crc == expected ? 0 : -ENOENT;
}

static int candidate_check(const struct debug_query *query, const struct elf_source *source) {
  struct elf_image image;
  const int status = elf_image_load(&image, source);
  if (status < 0)
    return status == -ENOMEM ? status : -ENOENT;
  const bool has_id = is_given(query->build_id);
  const bool differs = has_id && strcmp(image.build_id, query->build_id) != 0;
  elf_image_free(&image);
  if (differs)
    return -ENOENT;
  return has_id ? 0 : crc_check(source, query->link_crc);
}

/* Does nothing once the search is over. */
__attribute__((format(printf, 2, 3))) static void search_try(struct search *search,
                                                             const char *format, ...) {
  if (search->result != -ENOENT)
    return;
  struct buffer *path = search->path;
  path->size = 0;
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(path, format, arguments);
  va_end(arguments);
  if (buffer_terminate(path) == NULL) {
    search->result = -ENOMEM;
    return;
  }
  struct stat status;
  struct elf_source source;
  if (!elf_source_open(&source, (const char *)path->data, 0, &status))
    return;
  if (status.st_dev != search->origin.st_dev || status.st_ino != search->origin.st_ino)
    search->result = candidate_check(search->query, &source);
  if (search->result == 0)
    search->result = source.fd;
  else
    close(source.fd);
}

static void search_by_id(struct search *search, const char *folder, int length) {
  const char *id = search->query->build_id;
  search_try(search, "%.*s/.build-id/%.2s/%s.debug", length, folder, id, id + 2);
  search_try(search, "%.*s/%s/debuginfo", length, folder, id); /* as in debuginfod's cache */
}

static void search_by_link(struct search *search, const char *folder, int length) {
  const char *name = basename(search->query->link);
  search_try(search, "%.*s/%.*s%s", length, folder, search->home_length, search->home, name);
  search_try(search, "%.*s/%s", length, folder, name);
}

static void search_folders(struct search *search,
                           void (*look)(struct search *, const char *folder, int length)) {
  for (const char *rest = search->query->folders; is_given(rest); rest += *rest == ':') {
    const size_t length = strcspn(rest, ":");
    if (length != 0 && length < PATH_MAX)
      look(search, rest, (int)length);
    rest += length;
  }
  look(search, SYSTEM_FOLDER, sizeof SYSTEM_FOLDER - 1);
}

int debug_file_open(const struct debug_query *query, struct buffer *path) {
  const char *origin = query->origin != NULL ? query->origin : "";
  struct search search = {.query = query, .path = path, .home = origin, .result = -ENOENT};
  search.home_length = (int)MIN(basename(origin) - origin, PATH_MAX);
  if (stat(origin, &search.origin) != 0)
    search.origin = (struct stat){0};

  /* The build id becomes part of a path. It is checked, so that one from someone else's profile
   * cannot lead out of the folder. */
  const char *id = query->build_id;
  if (is_given(id) && strlen(id) > 2 && id[strspn(id, "0123456789abcdef")] == '\0')
    search_folders(&search, search_by_id);
  if (is_given(query->link)) {
    search_try(&search, "%.*s%s", query->link[0] == '/' ? 0 : search.home_length, origin,
               query->link);
    search_try(&search, "%.*s.debug/%s", search.home_length, origin, query->link);
    search_folders(&search, search_by_link);
  }
  return search.result;
}

/* The section holds a name, padding to four bytes, and the CRC. */
static bool link_read(const struct elf_image *image, const struct elf_source *source,
                      char name[NAME_MAX + 1], uint32_t *crc) {
  const Elf64_Shdr *section = elf_image_section_named(image, ".gnu_debuglink");
  if (section == NULL)
    return false;
  const size_t size = MIN(section->sh_size, (size_t)NAME_MAX + 1);
  if (!elf_source_read(source, section->sh_offset, name, size))
    return false;
  const size_t length = strnlen(name, size);
  const size_t crc_offset = (length + 4) & ~(size_t)3;
  return length < size && crc_offset + sizeof *crc <= section->sh_size &&
         elf_source_read(source, section->sh_offset + crc_offset, crc, sizeof *crc);
}

int debug_file_open_for(const struct elf_image *image, const struct elf_source *source,
                        const char *origin, const char *folders, struct buffer *path) {
  struct debug_query query = {.build_id = image->build_id, .origin = origin, .folders = folders};
  char link[NAME_MAX + 1];
  if (link_read(image, source, link, &query.link_crc))
    query.link = link;
  return debug_file_open(&query, path);
}
