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
#include <sys/time.h>
#include <unistd.h>

enum { PROGRESS_COLUMNS = 60, PROGRESS_TICK_US = 500000 };

static const char ERASE[] = "\r\033[K";

static struct {
  char text[PROGRESS_COLUMNS + 1];
  int64_t start_ns;
  bool running;
  volatile sig_atomic_t drawn;
  struct sigaction previous;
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

static bool progress_is_wanted(void) {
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

void progress_end(void) {
  if (!progress.running)
    return;
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  sigaction(SIGALRM, &progress.previous, NULL);
  if (progress.drawn)
    file_write_all(STDERR_FILENO, ERASE, strlen(ERASE));
  progress.running = false;
  progress.drawn = 0;
}
