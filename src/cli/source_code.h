/* Finds and reads the source files that a profile names. */
#ifndef CPUPROF_CLI_SOURCE_CODE_H
#define CPUPROF_CLI_SOURCE_CODE_H

#include "cli/command.h"

#include <stdio.h>

/* It is read forwards only. */
struct source_code {
  FILE *file; /* NULL if it was not found */
  char *text; /* one line, without its ending */
  size_t capacity;
  uint64_t line; /* the one in `text` */
};

/* Looks under each --source-dir, and then at the path itself, which may be empty. */
struct source_code source_code_open(const struct arguments *arguments, const char *path);

/* Reads on to a line. False if the file lacks it, or it has been passed. */
bool source_code_seek(struct source_code *source, uint64_t line);

/* Appends a line for a terminal, after two spaces. It changes `text`. */
void source_code_append(char *text, struct buffer *out);

void source_code_close(struct source_code *source);

#endif
