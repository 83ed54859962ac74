#include "cli/source_code.h"

#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SOURCE_MAX_MB = 64 };

/* Opens only a regular file. The path comes from a profile, so it may name a device or a pipe. */
static FILE *open_regular(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
      status.st_size > (off_t)SOURCE_MAX_MB << 20)
    return NULL;
  return fopen(path, "re");
}

/* Under each --source-dir, tries ever shorter endings of the path. */
static FILE *source_find(const struct arguments *arguments, const char *path) {
  size_t cursor = 0;
  for (const char *folder; (folder = option_next(arguments, "source-dir", &cursor)) != NULL;) {
    for (const char *ending = path; ending != NULL; ending = strchr(ending + 1, '/')) {
      char joined[PATH_MAX];
      const bool fits = snprintf(joined, sizeof joined, "%s/%s", folder, ending) < PATH_MAX;
      FILE *file = fits ? open_regular(joined) : NULL;
      if (file != NULL)
        return file;
    }
  }
  return open_regular(path);
}

struct source_code source_code_open(const struct arguments *arguments, const char *path) {
  return (struct source_code){.file = path[0] != '\0' ? source_find(arguments, path) : NULL};
}

bool source_code_seek(struct source_code *source, uint64_t line) {
  while (source->file != NULL && source->line < line &&
         getline(&source->text, &source->capacity, source->file) >= 0) {
    source->text[strcspn(source->text, "\r\n")] = '\0';
    source->line++;
  }
  return line > 0 && source->line == line;
}

void source_code_close(struct source_code *source) {
  free(source->text);
  if (source->file != NULL)
    (void)fclose(source->file);
}

void source_code_append(char *text, struct buffer *out) {
  enum { TAB_COLUMNS = 4 };
  buffer_puts(out, text[0] != '\0' ? "  " : "");
  while (text != NULL) {
    utf8_append_harmless(out, strsep(&text, "\t"));
    buffer_printf(out, "%*s", text != NULL ? TAB_COLUMNS : 0, "");
  }
}
