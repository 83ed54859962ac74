/* What the reader of one format is given, and what all readers share: limits, lines and errors.
 *
 * A reader is a pair of functions in the table of load.c. Both get a fresh `struct reader`. */
#ifndef CPUPROF_FORMAT_READER_H
#define CPUPROF_FORMAT_READER_H

#include "base/error.h"
#include "format/text.h"
#include "profile/profile.h"

enum {
  READER_MAX_DEPTH = 65536,    /* frames in a stack */
  READER_MAX_PROFILE_MB = 512, /* of the tables of one file's profile */
  READER_MAX_FRAMES = 1 << 28, /* in all the stacks of a file, repeated ones too */
  READER_RECOGNIZE_LINES = 200 /* how far into a text its first sample or header may lie */
};

struct reader {
  /* Unpacked. For a text format: UTF-8 without a byte-order mark. There is no terminator. */
  const uint8_t *bytes;
  size_t size;
  struct profile *profile; /* empty at first; NULL while recognizing */
  struct error *error;
  string_id drop_frames, keep_frames; /* see struct load_pruning */

  size_t position, line_number; /* where the next line begins; the last one given, from 1 */
  size_t line_feed;             /* private: the next '\n', once it has been looked for */
  size_t skipped_count, first_skipped_line;
  size_t text_bytes, counted_strings; /* private to reader_check_size */
  size_t frame_count;                 /* towards READER_MAX_FRAMES */
  ARRAY(uint32_t) stack;              /* the locations pushed since the last sample */
  uint32_t last_sample;               /* the one that reader_add_sample added to */
  struct {
    int64_t start_ns, end_ns;
    bool has_start, are_bounded, are_dropped;
  } times; /* see reader_times.h */
};

struct reader_format {
  bool is_text;
  bool (*recognize)(struct reader *reader);
  int (*read)(struct reader *reader); /* 0, or a negative errno value with reader->error set */
};

/* The next line, without its ending (LF, CRLF or CR) and trailing blanks. False at the end. */
bool reader_next_line(struct reader *reader, struct text *line);

/* The next line that is neither blank nor a '#' comment, without leading blanks either. */
bool reader_next_content(struct reader *reader, struct text *line);

/* Counts the last line as not understood, for the warning. Blanks and comments do not count. */
void reader_skip_line(struct reader *reader);

/* Sets the error to "line N: cause" (only the cause if no line was read) and returns -EBADMSG. */
int reader_fail(struct reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same with "byte N: cause". */
int reader_fail_at(struct reader *reader, size_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Passes on what a function of profile.h returned, and sets the error if it is negative. */
int reader_check(struct reader *reader, int result);

/* Fails with -EFBIG once the profile is over READER_MAX_PROFILE_MB. It is cheap.
 * reader_add_sample calls it; so must any other loop that adds to the profile. */
int reader_check_size(struct reader *reader);

/* Counts a stack against READER_MAX_DEPTH and READER_MAX_FRAMES, as reader_add_sample does. */
int reader_check_depth(struct reader *reader, size_t depth);

/* Appends to reader->stack what profile_add_location returned, which may be a failure. Refuses a
 * stack deeper than READER_MAX_DEPTH. Like all that follow, it sets the error when it fails. */
int reader_push(struct reader *reader, int location);

/* Adds reader->stack, leaf first, as a sample, and empties it. Returns 0 on success. */
int reader_add_sample(struct reader *reader, uint32_t label_set, const int64_t *values);

/* The location of a frame that is known by name alone. `file` may be empty. */
int reader_add_frame(struct reader *reader, struct text name, struct text file, uint32_t line);

/* The label set that holds only this thread's name; set 0 for an empty name. */
int reader_add_thread(struct reader *reader, struct text name);

/* ---- The readers, which callers reach through format/load.h. See docs/formats.md. ---- */

/* pprof's profile.proto, uncompressed. It has no signature, so it is recognized by its first few
 * fields. Fields may come in any order, ids may be sparse, and equal samples are summed.
 * drop_frames and keep_frames are only noted. Reading returns 0, -ENOMEM, -EFBIG, or -EBADMSG with
 * the offset and the cause. */
bool pprof_recognize(struct reader *reader);
int pprof_read(struct reader *reader);

/* Folded stacks, with whole, decimal or differential values. They have no signature, so they are
 * recognized by the share of lines that fit. */
bool folded_recognize(struct reader *reader);
int folded_read(struct reader *reader);

/* The output of perf script, with or without call graphs. */
bool perf_recognize(struct reader *reader);
int perf_read(struct reader *reader);

#endif
