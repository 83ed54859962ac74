/* A process's arguments as one line of bounded length. */
#ifndef CPUPROF_SIGNAL_COMMAND_LINE_H
#define CPUPROF_SIGNAL_COMMAND_LINE_H

#include <stddef.h>

/* A longer line loses its middle. A compiler's source file is mostly near the end. */
enum { COMMAND_LINE_SIZE = 2400, COMMAND_LINE_HEAD = 400 };

/* `words` are `size` bytes of terminated arguments. Returns the size with the terminator. */
static inline size_t command_line_write(char line[COMMAND_LINE_SIZE], const char *words,
                                        size_t size) {
  static const char gap[] = " ... ";
  while (size > 0 && words[size - 1] == '\0')
    size--;
  size_t length = 0;
  for (size_t i = 0; i < size; i++) {
    if (i == COMMAND_LINE_HEAD && size >= COMMAND_LINE_SIZE) {
      for (size_t j = 0; j < sizeof gap - 1; j++)
        line[length++] = gap[j];
      i = size - (COMMAND_LINE_SIZE - 1 - length);
    }
    line[length++] = (char)(words[i] != '\0' ? words[i] : ' ');
  }
  line[length] = '\0';
  return length + 1;
}

#endif
