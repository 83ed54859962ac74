#include "report/thread_dump.h"

#include "base/utf8.h"
#include "report/frame.h"

#include <inttypes.h>
#include <string.h>

static void write_heading(const struct profile *profile, uint32_t set, struct buffer *out) {
  buffer_puts(out, "thread ");
  utf8_append_harmless(out, profile_label_text(profile, set, PROFILE_LABEL_THREAD_ID) ?: "?");
  buffer_puts(out, " \"");
  utf8_append_harmless(out, profile_label_text(profile, set, PROFILE_LABEL_THREAD) ?: "");
  buffer_puts(out, "\" ");
  utf8_append_harmless(out, profile_label_text(profile, set, PROFILE_LABEL_STATE) ?: "unknown");
  buffer_putc(out, '\n');
}

static void write_other_labels(const struct profile *profile, uint32_t set, struct buffer *out) {
  const struct label_set *labels = &profile->label_sets.items[set];
  for (uint32_t i = 0; i < labels->count; i++) {
    const struct label *label = &profile->labels.items[labels->first + i];
    const char *key = profile_string(profile, label->key);
    if (label->text == 0 || strcmp(key, PROFILE_LABEL_THREAD) == 0 ||
        strcmp(key, PROFILE_LABEL_THREAD_ID) == 0 || strcmp(key, PROFILE_LABEL_STATE) == 0)
      continue;
    buffer_puts(out, "  ");
    utf8_append_harmless(out, key);
    buffer_puts(out, ": ");
    utf8_append_harmless(out, profile_string(profile, label->text));
    buffer_putc(out, '\n');
  }
}

/* The file and line, or failing that the module. */
static void write_place(const struct profile *profile, const struct location *location,
                        uint32_t index, struct buffer *out) {
  const struct line *line =
      index < location->line_count ? profile_line(profile, location, index) : NULL;
  const string_id file = line != NULL ? profile->functions.items[line->function].file : 0;
  if (file != 0) {
    buffer_puts(out, " at ");
    utf8_append_harmless(out, profile_string(profile, file));
    if (line->line != 0)
      buffer_printf(out, ":%" PRIu32, line->line);
  } else if (profile_module(profile, location)[0] != '\0') {
    buffer_puts(out, " in ");
    utf8_append_harmless(out, profile_module(profile, location));
  }
}

static void write_stack(const struct profile *profile, size_t sample, struct buffer *scratch,
                        struct buffer *out) {
  for (uint32_t depth = 0; depth < profile->samples.items[sample].depth; depth++) {
    const struct location *location =
        &profile->locations.items[profile_frames(profile, sample)[depth]];
    for (uint32_t i = 0; i == 0 || i < location->line_count; i++) {
      buffer_printf(out, "  #%-3" PRIu32 " ", depth);
      utf8_append_harmless(out, frame_name(profile, location, i, scratch) ?: "");
      write_place(profile, location, i, out);
      buffer_puts(out, i + 1 < location->line_count ? " (inlined)\n" : "\n");
    }
  }
}

int thread_dump_write(const struct profile *profile, struct buffer *out, struct error *error) {
  struct buffer scratch = {0};
  const size_t count = profile->samples.count;
  buffer_printf(out, "%zu thread%s\n", count, count == 1 ? "" : "s");
  for (size_t i = 0; i < count; i++) {
    buffer_putc(out, '\n');
    write_heading(profile, profile->samples.items[i].label_set, out);
    write_other_labels(profile, profile->samples.items[i].label_set, out);
    write_stack(profile, i, &scratch, out);
  }
  const bool failed = out->failed || scratch.failed;
  buffer_free(&scratch);
  return failed ? error_no_memory(error) : 0;
}
