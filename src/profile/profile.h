/* The data model of every kind of profile: pprof's, with each table interned.
 *
 * Tables only grow, but for thin.h and timeline.h, and items refer to each other by index. The
 * functions that add an item return its index, or that of an equal item, or a negative errno value
 * (-ENOMEM, or -E2BIG for a table that is full); after a failure the profile is still consistent.
 * Read the fields freely. One thread at a time may change a profile. */
#ifndef CPUPROF_PROFILE_PROFILE_H
#define CPUPROF_PROFILE_PROFILE_H

#include "base/array.h"
#include "base/hash.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PROFILE_MAX_TYPES = 16, PROFILE_NO_MAPPING = INT32_MAX, PROFILE_MAX_SHARED_DEPTH = 2048 };

/* Frames that stand in for a stack, or a part of one, that is missing. */
#define PROFILE_FRAME_TRUNCATED "[truncated]"
#define PROFILE_FRAME_LOST "[lost]"
#define PROFILE_FRAME_UNSAMPLED "[unsampled]"
#define PROFILE_FRAME_STARTUP "[startup]"
#define PROFILE_FRAME_UNREACHABLE "[unreachable]"
#define PROFILE_FRAME_ENDED "[ended]"
#define PROFILE_FRAME_KERNEL "[kernel]"
#define PROFILE_FRAME_UNKNOWN "[unknown]"
#define PROFILE_FRAME_OVERFLOW "[overflow]"
#define PROFILE_FRAME_OMITTED "[omitted]"
#define PROFILE_FRAME_PYTHON_UNREAD "[python unread]"
#define PROFILE_FRAME_PYTHON_NO_ROOM "[too many python functions]"
#define PROFILE_FRAME_UNKNOWN_HOLDER "[unknown holder]"
#define PROFILE_FRAME_NOT_RELEASED "[not released]"
#define PROFILE_FRAME_ANY_PROCESS "[process-shared lock]"

#define PROFILE_LABEL_THREAD "thread"
#define PROFILE_LABEL_THREAD_ID "thread_id"
#define PROFILE_LABEL_STATE "state"
#define PROFILE_LABEL_PROCESS "process"
#define PROFILE_LABEL_PID "pid"
#define PROFILE_LABEL_COMMAND "command_line"
#define PROFILE_LABEL_MODE "mode"
#define PROFILE_MODE_USER "user"
#define PROFILE_MODE_KERNEL "kernel"

/* An index into the profile's strings. String 0 is empty. */
typedef uint32_t string_id;

struct value_type {
  string_id type, unit;
};

/* The same range may hold different modules in turn; path and build id tell them apart. */
struct mapping {
  uint64_t start, limit, file_offset;
  string_id path, build_id; /* the id in lower-case hex */
  bool has_functions, has_filenames, has_line_numbers, has_inline_frames;
};

struct function {
  string_id name, system_name, file;
  uint32_t start_line;
  string_id full_name; /* 0, or what `name` was before report/short_names.h; no file holds it */
};

struct line {
  uint32_t function, line, column;
};

/* `address` is an interrupted PC, or a return address less one. Its lines, innermost inlined call
 * first, are lines.items[first_line...]; it has none until it is named. */
struct location {
  uint64_t address;
  uint32_t mapping; /* or PROFILE_NO_MAPPING */
  uint32_t first_line, line_count;
};

/* A string label has `text`; a numeric one has `number` and perhaps `unit`. */
struct label {
  string_id key, text, unit;
  int64_t number;
};

/* labels.items[first...], in a fixed order. Set 0 is empty. */
struct label_set {
  uint32_t first, count;
};

/* Its locations, leaf first, are frames.items[first_frame...]. One from profile_add_shared_sample
 * lacks the outermost `shared_depth` of them there: they are those of the earlier sample `base`. */
struct sample {
  uint32_t first_frame, depth, label_set;
  uint32_t shared_depth, base;
};

/* A part of a sample's values, with its time: see profile/timeline.h. It fell at the moment
 * `end_ns`, or evenly over the `spread_ns` before that, as when a thread was found in one wait many
 * times. */
struct event {
  int64_t end_ns, spread_ns;
  uint32_t sample;
  int32_t tid; /* or 0 */
};

/* A stretch of one thread's time that the program has named. One with a `count` above 1 also stands
 * for others of its name and of nearly its length, whose times are not known. */
struct timed_span {
  int64_t begin_ns, end_ns, count;
  string_id name;
  uint32_t label_set; /* the thread's name, and in a tree its process */
  int32_t tid;
  bool is_open; /* it had not ended by `end_ns`, when the profile, thread or process did */
};

/* The labels by which a pprof file holds a timeline. */
enum timeline_key {
  TIMELINE_END,
  TIMELINE_SPREAD,
  TIMELINE_TID,
  TIMELINE_SPAN,
  TIMELINE_SPAN_LENGTH,
  TIMELINE_SPAN_COUNT,
  TIMELINE_SPAN_OPEN,
  TIMELINE_KEYS
};
extern const char *const timeline_keys[TIMELINE_KEYS];

struct timeline {
  string_id keys[TIMELINE_KEYS]; /* zeros in a profile that keeps no time */
  ARRAY(struct event) events;
  ARRAY(int64_t) values; /* type_count for each event */
  ARRAY(struct timed_span) spans;
  size_t frames; /* the sum of the depths of the events' stacks */
};

struct profile {
  struct value_type types[PROFILE_MAX_TYPES];
  uint32_t type_count, default_type;
  struct value_type period_type;
  int64_t period, time_ns, duration_ns;
  ARRAY(string_id) comments;

  ARRAY(const char *) strings;    /* each stays where it is until the profile is freed */
  ARRAY(struct mapping) mappings; /* the first is the main program */
  ARRAY(struct function) functions;
  ARRAY(struct line) lines;
  ARRAY(struct location) locations;
  ARRAY(struct label) labels;
  ARRAY(struct label_set) label_sets;
  ARRAY(uint32_t) frames;
  ARRAY(struct sample) samples;
  ARRAY(int64_t) values; /* type_count for each sample */
  size_t shared_frames;  /* the sum of the samples' shared_depth */
  struct timeline timeline;
  uint32_t thinnings; /* each has given the samples and locations, or the events, new indexes */

  struct profile_indexes *indexes; /* private to profile/ */
};

/* NULL when memory runs out. */
struct profile *profile_create(void);

/* A deep copy in which every index is the same, and no sample shares frames. NULL when memory runs
 * out. */
struct profile *profile_copy(const struct profile *profile);
/* The same, but what is shared stays so. */
struct profile *profile_copy_shared(const struct profile *profile);
void profile_free(struct profile *profile);

/* Adds a sample type, even one equal to another, and makes it the default. All types come before
 * the first sample. */
int profile_add_type(struct profile *profile, const char *type, const char *unit);
int profile_set_period(struct profile *profile, const char *type, const char *unit, int64_t period);
int profile_add_comment(struct profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

int profile_remove_comments(struct profile *profile, bool (*is_unwanted)(const char *comment));

int profile_add_string(struct profile *profile, const char *text);

/* The text ends early at a zero byte. */
int profile_add_text(struct profile *profile, const char *text, size_t length);
int profile_add_mapping(struct profile *profile, const struct mapping *mapping);
int profile_add_function(struct profile *profile, const struct function *function);

/* With a mapping or an address, a location is identified by those two, and `lines` (which may be
 * empty) names a new one. With neither, it is identified by its lines. */
int profile_add_location(struct profile *profile, uint32_t mapping, uint64_t address,
                         const struct line *lines, size_t line_count);

/* The same where one address may stand for different code, as in two processes or an interpreter.
 * If the location at that address has other lines, the new one is identified by its lines alone. */
int profile_add_distinct_location(struct profile *profile, uint32_t mapping, uint64_t address,
                                  const struct line *lines, size_t line_count);
/* A location that is only a function's name, such as PROFILE_FRAME_LOST. */
int profile_add_named_location(struct profile *profile, const char *name);

/* Gives a location that has an address new lines. Returns 0 or a negative errno value. */
int profile_set_lines(struct profile *profile, uint32_t location, const struct line *lines,
                      size_t line_count);

/* The order of `labels` does not matter. */
int profile_add_label_set(struct profile *profile, const struct label *labels, size_t count);

/* Adds `values` (type_count of them; sums saturate) to the sample with this stack and labels. */
int profile_add_sample(struct profile *profile, const uint32_t *locations, size_t depth,
                       uint32_t label_set, const int64_t *values);

/* The same, but a new sample shares the callers that it has in common with the sample `like`, if
 * that exists. Such a profile is only for gathering: profile_frames does not work on it. Copy it,
 * merge it into another, write it as pprof, or read it with profile_stack. */
int profile_add_shared_sample(struct profile *profile, const uint32_t *locations, size_t depth,
                              uint32_t label_set, const int64_t *values, size_t like);

/* A sample's locations, leaf first. If it shares some, they are put together in `room`, which holds
 * PROFILE_MAX_SHARED_DEPTH of them, or the sample's depth. */
const uint32_t *profile_stack(const struct profile *profile, size_t sample, uint32_t *room);

/* These look up without adding, and return -ENOENT for what is not there. */
int profile_find_string(const struct profile *profile, const char *text);
int profile_find_location(const struct profile *profile, uint32_t mapping, uint64_t address);
int profile_find_sample(const struct profile *profile, const uint32_t *locations, size_t depth,
                        uint32_t label_set);

/* The index of the first sample type with this name and unit. A NULL unit matches any. */
int profile_find_type(const struct profile *profile, const char *type, const char *unit);

/* Whether any of the sample's values is not 0. */
bool profile_has_value(const struct profile *profile, size_t sample);

/* The sum of all samples' values of one type. It saturates. */
int64_t profile_total(const struct profile *profile, uint32_t type);

/* Zeroes the values of each sample type that is a state at one moment, such as inuse_space and
 * peak_space. Those must not be added up over time. */
void profile_clear_in_use(struct profile *profile);

/* The text of a set's label with this key, or NULL. */
const char *profile_label_text(const struct profile *profile, uint32_t label_set, const char *key);

static inline void add_saturating(int64_t *sum, int64_t value) {
  if (__builtin_add_overflow(*sum, value, sum))
    *sum = value < 0 ? INT64_MIN : INT64_MAX;
}

static inline void subtract_saturating(int64_t *sum, int64_t value) {
  if (__builtin_sub_overflow(*sum, value, sum))
    *sum = value < 0 ? INT64_MAX : INT64_MIN;
}

static inline const char *profile_string(const struct profile *profile, string_id id) {
  return profile->strings.items[id];
}

static inline int64_t *profile_values(const struct profile *profile, size_t sample) {
  return profile->values.items + sample * profile->type_count;
}

static inline const uint32_t *profile_frames(const struct profile *profile, size_t sample) {
  return profile->frames.items + profile->samples.items[sample].first_frame;
}

/* A location's line and its function. `index` is below line_count, and 0 is the innermost. */
static inline const struct line *profile_line(const struct profile *profile,
                                              const struct location *location, uint32_t index) {
  return &profile->lines.items[location->first_line + index];
}

static inline const struct function *
profile_function(const struct profile *profile, const struct location *location, uint32_t index) {
  return &profile->functions.items[profile_line(profile, location, index)->function];
}

static inline const char *profile_function_name(const struct profile *profile,
                                                const struct function *function) {
  return profile_string(profile, function->name ?: function->system_name);
}

/* Whether the location is only this name, such as PROFILE_FRAME_LOST. */
static inline bool profile_location_is(const struct profile *profile, uint32_t index,
                                       const char *name) {
  const struct location *location = &profile->locations.items[index];
  return location->line_count == 1 &&
         __builtin_strcmp(profile_function_name(profile, profile_function(profile, location, 0)),
                          name) == 0;
}

/* The path of the location's module, or "". */
static inline const char *profile_module(const struct profile *profile,
                                         const struct location *location) {
  return location->mapping == PROFILE_NO_MAPPING
             ? ""
             : profile_string(profile, profile->mappings.items[location->mapping].path);
}

#endif
