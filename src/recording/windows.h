/* Cuts the life of the process into windows, and hands each one's profiles to the sinks.
 *
 * Windows run while there is a sink, in forked children too. The last, partial one ends at exit, at
 * exec or on a deadly signal, before any later task of process/ending.c is saved. */
#ifndef CPUPROF_RECORDING_WINDOWS_H
#define CPUPROF_RECORDING_WINDOWS_H

#include "base/clock.h"
#include "collect/session.h"
#include "format/window_name.h"

#define WINDOW_DEFAULT_NS (60 * NS_PER_S)
#define WINDOW_MIN_NS NS_PER_MS
#define WINDOW_MAX_NS (86400 * NS_PER_S)

struct window {
  enum kind kind;
  /* With names from ELF symbols, and valid only during the call. In-use values are as of the end;
   * all others are what the window added. */
  const struct profile *profile;
  int64_t start_ns, end_ns; /* since the Unix epoch */
  bool is_last;             /* no other is expected, though exec may fail */
};

/* Its functions run on the collector, which must never wait for another thread. */
struct window_sink {
  void (*take)(const struct window *window);
  int64_t (*pass)(int64_t now_ns); /* as an engine_observer's; may be NULL */
  struct window_sink *next;        /* private */
};

struct window_options {
  int64_t length_ns; /* 0 is the default */
  struct session_options session;
};

/* At load: what applies when windows_add_sink is given no options. */
void windows_set_defaults(const struct window_options *options);

/* The part of windows_add_sink that needs the loader, for one who is about to take a lock. */
int windows_prepare(struct error *error);

/* From any thread but the collector. `sink` is static, and adding it again changes nothing. The
 * first sink starts the windows with its `options`, which may be NULL; later ones join them. */
int windows_add_sink(struct window_sink *sink, const struct window_options *options,
                     struct error *error);

/* Likewise. Ends the current window first, so that the sink has everything up to now. False if it
 * was not added. */
bool windows_remove_sink(struct window_sink *sink);

/* On the collector, or in a forked child that has none yet. */
bool windows_have_sink(const struct window_sink *sink);

/* ---- For preload/, which knows how the process ends and forks ---- */

/* At load. `hold` is called before a sink is added. It must hold the sampler for good, and see to
 * it that the functions below are called. */
void windows_set_holder(int (*hold)(struct error *error));

/* These are the members of a lifetime_task. */
void windows_begin(void);
int64_t windows_pass(int64_t now_ns);
void windows_save(bool is_final);
bool windows_have_nothing_to_save(void);
void windows_inherit(void);

#endif
