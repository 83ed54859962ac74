/* A failure's errno value and its message, passed up to whoever can tell the user. */
#ifndef CPUPROF_BASE_ERROR_H
#define CPUPROF_BASE_ERROR_H

enum { ERROR_TEXT_MAX = 640 };

struct error {
  char text[ERROR_TEXT_MAX]; /* one line: the cause, then what to do */
};

/* Formats the message, with control characters replaced by '?', and returns -code. `error` may be
 * NULL. Takes no lock and allocates nothing. */
int error_set(struct error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same, followed by ": " and the English description of `code`. */
int error_system(struct error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reports a failed allocation and returns -ENOMEM. */
int error_no_memory(struct error *error);

#endif
