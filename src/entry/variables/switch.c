/* The handler only counts, and the collector does the switching. No thread of the host is waiting
 * for a spell's file, so a thread of ours reads its DWARF. */
#include "entry/variables/switch.h"

#include "base/lock.h"
#include "entry/variables/cpu_file.h"
#include "process/next.h"
#include "process/own_thread.h"
#include "process/settings.h"
#include "process/warning.h"
#include "recording/ending.h"
#include "recording/finish.h"
#include "signal/record.h"

#include <errno.h>

static struct destination *spells; /* NULL unless the switch is installed */
static uint32_t switches_done;     /* the collector's */
static bool is_in_spell;           /* likewise */
static bool has_thread;            /* changed only at load, after fork, and in a suspension */

/* Relaxed: the wake that follows each change orders it. */
static _Atomic uint32_t switches_asked, events;
static _Atomic bool is_stopping;

static void on_signal(int signal) {
  (void)signal;
  atomic_fetch_add_explicit(&switches_asked, 1, memory_order_relaxed);
  record_wake_collector(); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is in signal/
}

static void wake_thread(void) {
  atomic_fetch_add_explicit(&events, 1, memory_order_release);
  futex_wake_all(&events);
}

static void add_lines_to_spells(void) {
  for (;;) {
    const uint32_t seen = atomic_load_explicit(&events, memory_order_acquire);
    drafts_finish_queued(true);
    if (atomic_load_explicit(&is_stopping, memory_order_relaxed))
      return;
    futex_wait(&events, seen, -1);
  }
}

static struct own_thread thread = {.name = "cpuprof-lines", .run = add_lines_to_spells};

/* Where glibc counts our threads, this one would keep the process alive. Without it, spells are
 * written with names but no lines. */
void switch_start_thread(void) {
  if (spells == NULL || !settings.wants_lines || !own_threads_are_uncounted())
    return;
  atomic_store_explicit(&is_stopping, false, memory_order_relaxed);
  has_thread = own_thread_start(&thread) == 0;
}

void switch_stop_thread(void) {
  if (!has_thread)
    return;
  atomic_store_explicit(&is_stopping, true, memory_order_relaxed);
  wake_thread();
  own_thread_join(&thread);
  has_thread = false;
}

bool switch_install(struct destination *destination) {
  const int signal = settings.switch_signal;
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  if (signal == 0)
    return false;
  spells = destination;
  if (signal == SIGPROF || NEXT(sigaction)(signal, &action, NULL) != 0) {
    struct error error;
    error_set(&error, EINVAL, "CPUPROFILESIGNAL=%d is a signal that cannot be used; it is ignored",
              signal);
    warn_user(&error);
    spells = NULL;
  }
  switch_start_thread();
  return spells != NULL;
}

static void switch_on(void) {
  bool is_stream;
  destination_open(spells, &is_stream, NULL); /* so that later spells outlast a chroot too */
  spells->serial++;
  cpu_file_open_or_warn(spells);
}

int64_t switch_pass(int64_t now_ns) {
  (void)now_ns;
  while (switches_done != atomic_load_explicit(&switches_asked, memory_order_relaxed) &&
         !ending_is_near()) {
    struct recording *recording = cpu_file_recording();
    switches_done++;
    is_in_spell = recording == NULL;
    if (recording == NULL) {
      switch_on();
    } else {
      recording_save(recording, OCCASION_LAST, has_thread);
      wake_thread();
    }
  }
  return INT64_MAX;
}

/* A spell that is running goes on in the child, as its number 0. */
void switch_reset(void) {
  if (spells == NULL)
    return;
  has_thread = false;
  switches_done = atomic_load_explicit(&switches_asked, memory_order_relaxed);
  destination_inherit(spells);
  spells->serial = is_in_spell && cpu_file_is_on() ? 0 : -1;
}
