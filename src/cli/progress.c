/* A line on the terminal while work lasts.
 *
 * A timer's handler draws it, so the work itself needs no hooks. The timer is stopped whenever the
 * text changes, and the command has one thread. */
#include "base/clock.h"
#include "base/file.h"
#include "base/utf8.h"
#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/time.h>
#include <termios.h>
#include <unistd.h>

enum { PROGRESS_COLUMNS = 60, PROGRESS_TICK_US = 500000 };

static const char ERASE[] = "\r\033[K";

static struct {
  char text[PROGRESS_COLUMNS + 1];
  int64_t start_ns;
  bool running;
  volatile sig_atomic_t drawn;
  struct sigaction previous;
  int shared_columns; /* of a status at the right end of a row */
} progress;

static void draw(int signal_number) {
  (void)signal_number;
  const int saved_errno = errno;
  char line[sizeof ERASE + PROGRESS_COLUMNS + 32];
  char *end = stpcpy(stpcpy(stpcpy(line, ERASE), progress.text), "... ");
  const int64_t seconds = (clock_read_ns(CLOCK_MONOTONIC) - progress.start_ns) / NS_PER_S;
  for (int64_t place = 100000; place > 0; place /= 10)
    if (seconds >= place || place == 1)
      *end++ = (char)('0' + seconds / place % 10);
  end = stpcpy(end, " s");
  if (write(STDERR_FILENO, line, (size_t)(end - line)) > 0)
    progress.drawn = 1;
  errno = saved_errno;
}

bool progress_is_wanted(void) {
  const char *kind = getenv("TERM");
  return isatty(STDERR_FILENO) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

void progress_show(const char *format, ...) {
  if (!progress.running && !progress_is_wanted())
    return;
  struct itimerval timer = {0};
  if (progress.running) {
    setitimer(ITIMER_REAL, &(struct itimerval){0}, &timer);
  } else {
    progress.running = true;
    progress.start_ns = clock_read_ns(CLOCK_MONOTONIC);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = draw, .sa_flags = SA_RESTART},
              &progress.previous);
  }
  va_list values;
  va_start(values, format);
  (void)vsnprintf(progress.text, sizeof progress.text, format, values);
  va_end(values);
  utf8_make_harmless(progress.text);

  timer.it_interval.tv_usec = PROGRESS_TICK_US;
  if (!timerisset(&timer.it_value))
    timer.it_value = timer.it_interval;
  setitimer(ITIMER_REAL, &timer, NULL);
}

/* Saves the cursor, goes that far from the row's right end, erases, writes, and goes back. */
static void draw_at_right(int columns, const char *text) {
  struct buffer line = {0};
  buffer_printf(&line, "\0337\033[999C\033[%dD\033[K%s\0338", columns, text);
  file_write_all(STDERR_FILENO, line.data, line.size);
  buffer_free(&line);
}

/* A program that has the terminal in raw mode, such as an editor, owns the whole screen. */
static bool may_draw(bool is_shared) {
  struct termios mode;
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return (foreground < 0 || foreground == getpgrp()) &&
         (!is_shared || (tcgetattr(STDERR_FILENO, &mode) == 0 && (mode.c_lflag & ICANON) != 0));
}

void progress_status(bool is_shared, const char *format, ...) {
  char line[sizeof ERASE + PROGRESS_COLUMNS + 32];
  char *text = stpcpy(line, ERASE);
  if (!may_draw(is_shared))
    return;
  va_list values;
  va_start(values, format);
  (void)vsnprintf(text, sizeof line - sizeof ERASE, format, values);
  va_end(values);
  if (is_shared) {
    progress.shared_columns = MAX(progress.shared_columns, (int)strlen(text));
    draw_at_right(progress.shared_columns, text);
  } else {
    progress.drawn = file_write_all(STDERR_FILENO, line, strlen(line)) == 0;
  }
}

void progress_end(void) {
  if (progress.running) {
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, &progress.previous, NULL);
  }
  if (progress.drawn)
    file_write_all(STDERR_FILENO, ERASE, strlen(ERASE));
  if (progress.shared_columns > 0 && may_draw(true))
    draw_at_right(progress.shared_columns, "");
  progress.running = false;
  progress.drawn = progress.shared_columns = 0;
}
