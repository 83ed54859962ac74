#include "cli/record/summary.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "cli/advice.h"
#include "cli/command.h"
#include "cli/record/summary_cells.h"
#include "cli/record/summary_python.h"
#include "format/format.h"
#include "profile/timeline.h"
#include "report/callers.h"
#include "report/frame.h"
#include "report/losses.h"
#include "report/render.h"
#include "report/span_table.h"
#include "report/table.h"
#include "report/text.h"
#include "symbol/lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { PROCESSES_SHOWN = 5, FEW_SAMPLES = 20 };
enum { WAIT_KINDS_MAX = 16 };
/* The highest of many estimates is some two standard errors high: a tenth, with this many samples.
 */
enum { PEAK_FEW_SAMPLES = 400 };

/* Missing time gets a warning when it is both this long and a fifth of the whole. */
#define NOTABLE_GAP_NS (50 * NS_PER_MS)

static void print(struct buffer *text) {
  progress_end();
  file_write_all(STDERR_FILENO, text->data, text->size);
  buffer_free(text);
}

/* A program's forks all have its command line, so that label would not tell them apart. */
static bool has_several_commands(const struct profile *profile, const char *process) {
  const char *first = NULL;
  for (uint32_t set = 0; set < profile->label_sets.count; set++) {
    const char *command = profile_label_text(profile, set, PROFILE_LABEL_COMMAND);
    if (command == NULL ||
        strcmp(profile_label_text(profile, set, PROFILE_LABEL_PROCESS) ?: "", process) != 0)
      continue;
    if (first != NULL && command != first) /* a profile's strings are interned */
      return true;
    first = command;
  }
  return false;
}

static void put_processes(struct buffer *text, const struct harvest *harvest, int64_t total,
                          const char *unit) {
  buffer_printf(text, "\n%18s  process\n", "total");
  for (size_t i = 0; i < harvest->processes.count && i < PROCESSES_SHOWN; i++) {
    const struct process *process = &harvest->processes.items[i];
    summary_put_share(text, process->weight, total, unit);
    buffer_puts(text, "  ");
    utf8_append_harmless(text, process->name);
    if (process->count > 1)
      buffer_printf(text, " (%zu processes)", process->count);
    else if (process->pid != 0)
      buffer_printf(text, " (%d)", process->pid);
    buffer_putc(text, '\n');
  }
  if (harvest->processes.count > PROCESSES_SHOWN)
    buffer_printf(text, "%18s  and %zu more\n", "", harvest->processes.count - PROCESSES_SHOWN);
  const struct process *busiest = &harvest->processes.items[0];
  if (busiest->count > 1 && has_several_commands(harvest->profile, busiest->name)) {
    buffer_printf(text, "%18s  cpuprof top --by command_line splits ", "");
    utf8_append_harmless(text, busiest->name);
    buffer_puts(text, " by its arguments\n");
  }
}

static void put_functions(struct buffer *text, const struct profile *profile,
                          const struct table *table, const char *unit) {
  buffer_printf(text, "\n%18s%18s  %sfunction\n", "self", "total",
                table->has_kernel_time ? RENDER_KERNEL_TITLE : "");
  for (size_t i = 0; i < table->rows.count && i < SUMMARY_FUNCTIONS; i++) {
    const struct table_row *row = &table->rows.items[i];
    if (row->self == 0)
      break;
    summary_put_share(text, row->self, table->total, unit);
    summary_put_share(text, row->cumulative, table->total, unit);
    buffer_puts(text, "  ");
    render_kernel_share(table, row, text);
    summary_put_name(text, row->name);
    int percent = row->caller_percent;
    const char *other = row->caller ?: callers_find_holder(profile, row, &percent);
    if (other != NULL) {
      callers_open_remark(text, percent, row->caller != NULL ? "under" : "inlined in");
      summary_put_name(text, other);
      buffer_putc(text, ')');
    }
    buffer_putc(text, '\n');
  }
}

static void put_count(struct buffer *text, int64_t count, const char *noun) {
  buffer_printf(text, " in %" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

/* In a heap profile, each process has one set of labels. */
static void put_highest_peak(struct buffer *text, const struct profile *profile) {
  int64_t *peaks = memory_alloc(profile->label_sets.count * sizeof *peaks);
  if (peaks == NULL)
    return;
  const int type = profile_find_type(profile, "peak_space", NULL);
  uint32_t highest = 0;
  for (size_t i = 0; i < profile->samples.count; i++) {
    const uint32_t set = profile->samples.items[i].label_set;
    add_saturating(&peaks[set], profile_values(profile, i)[type]);
    highest = peaks[set] > peaks[highest] ? set : highest;
  }
  const char *pid = profile_label_text(profile, highest, PROFILE_LABEL_PID);
  if (pid != NULL) {
    buffer_puts(text, "The highest was ");
    text_quantity(text, peaks[highest], "bytes", 0);
    buffer_puts(text, ", in ");
    utf8_append_harmless(text, profile_label_text(profile, highest, PROFILE_LABEL_PROCESS) ?: "");
    buffer_printf(text, " (--type peak_space --label pid=%s)\n", pid);
  }
  memory_free(peaks);
}

static size_t count_processes(const struct harvest *harvest) {
  size_t count = 0;
  for (size_t i = 0; i < harvest->processes.count; i++)
    count += harvest->processes.items[i].count;
  return count;
}

static void put_peak(struct buffer *text, const struct harvest *harvest) {
  const bool is_sum = count_processes(harvest) > 1;
  if (is_sum)
    buffer_printf(text, "The peaks of %zu processes, each at its own time, add up to ",
                  count_processes(harvest));
  else
    buffer_puts(text, "The peak was ");
  text_quantity(text, harvest_total(harvest, "peak_space"), "bytes", 0);
  buffer_puts(text, " (--type peak_space)\n");
  if (is_sum)
    put_highest_peak(text, harvest->profile);
}

static void put_heap_heading(struct buffer *text, const struct harvest *harvest) {
  put_count(text, harvest_total(harvest, "alloc_objects"), "allocation");
  buffer_puts(text, "; ");
  text_quantity(text, harvest_total(harvest, "inuse_space"), "bytes", 0);
  buffer_puts(text, " still in use at the end (--type inuse_space)\n");
  put_peak(text, harvest);
  if (harvest->profile->period > 1) {
    buffer_puts(text, "Estimated from a sample every ");
    text_quantity(text, harvest->profile->period, "bytes", 0);
    if (harvest_total(harvest, "peak_space") / harvest->profile->period <
        PEAK_FEW_SAMPLES * (int64_t)count_processes(harvest))
      buffer_puts(text, ", so a peak this small may read high");
    buffer_puts(text, "; --heap-rate 1 is exact.\n");
  }
}

/* Splits the delay by kind of wait, since an idle thread's wait often dwarfs all contention. */
static void put_block_heading(struct buffer *text, const struct harvest *harvest, int64_t total) {
  const struct profile *profile = harvest->profile;
  const char *names[WAIT_KINDS_MAX];
  int64_t delays_ns[WAIT_KINDS_MAX] = {0};
  size_t count = 0;
  for (size_t i = 0; i < profile->samples.count; i++) {
    const char *name = profile_label_text(profile, profile->samples.items[i].label_set, "kind");
    size_t row = 0;
    while (row < count && names[row] != name) /* a profile's strings are interned */
      row++;
    if (name == NULL || row == WAIT_KINDS_MAX)
      continue;
    if (row == count)
      names[count++] = name;
    add_saturating(&delays_ns[row], profile_values(profile, i)[profile->default_type]);
  }
  put_count(text, harvest_total(harvest, "contentions"), "wait");
  buffer_printf(text, "\n\n%18s  kind (--label kind=NAME)\n", "total");
  for (size_t row = 0; row < count; row++) {
    summary_put_share(text, delays_ns[row], total, "nanoseconds");
    buffer_puts(text, "  ");
    utf8_append_harmless(text, names[row]);
    buffer_putc(text, '\n');
  }
}

/* False unless it has named native functions. */
static bool print_hottest(enum kind kind, const struct harvest *harvest) {
  const struct profile *profile = harvest->profile;
  const struct value_type type = profile->types[profile->default_type];
  const char *unit = profile_string(profile, type.unit);
  struct table table;
  if (harvest->quality.samples == 0 ||
      table_build(profile, profile->default_type, &table, NULL) < 0)
    return false;
  struct buffer text = {0};
  buffer_putc(&text, '\n');
  utf8_append_harmless(&text, profile_string(profile, type.type));
  buffer_puts(&text, ": ");
  text_quantity(&text, table.total, unit, 0);
  if (kind == KIND_HEAP)
    put_heap_heading(&text, harvest);
  else if (kind == KIND_BLOCK || kind == KIND_HOLDERS)
    put_block_heading(&text, harvest, table.total);
  else
    buffer_printf(&text, " in %" PRId64 " samples\n", harvest->quality.samples);
  if (harvest->processes.count > 1 ||
      (harvest->processes.count == 1 && harvest->processes.items[0].count > 1))
    put_processes(&text, harvest, table.total, unit);
  const bool is_python = summary_put_python(&text, harvest->profile, table.total, unit);
  if (!is_python)
    put_functions(&text, profile, &table, unit);
  buffer_putc(&text, '\n');
  table_free(&table);
  print(&text);
  return !is_python;
}

static void print_spans(const struct profile *profile) {
  struct span_table table;
  if (span_table_build(profile, 0, &table) == 0 && table.rows.count > 0) {
    struct buffer text = {0};
    buffer_puts(&text, "The slowest span, ");
    utf8_append_harmless(&text, table.rows.items[0].name);
    buffer_puts(&text, ", took ");
    text_quantity(&text, span_length_ns(table.rows.items[0].slowest), "nanoseconds", 0);
    buffer_puts(&text, ": cpuprof spans shows them all.\n");
    print(&text);
  }
  span_table_free(&table);
}

static bool is_notable(int64_t gap_ns, int64_t whole_ns) {
  return gap_ns > NOTABLE_GAP_NS && gap_ns > whole_ns / 5;
}

static int64_t unseen_ns(const struct harvest *harvest, int64_t cpu_ns) {
  const int64_t gap_ns = cpu_ns - harvest->quality.counted_ns - harvest->quality.profiler_ns;
  return is_notable(gap_ns, cpu_ns) ? gap_ns : 0;
}

void summary_note_unseen_time(struct harvest *harvest, int64_t cpu_ns) {
  if (unseen_ns(harvest, cpu_ns) > 0)
    profile_add_comment(
        harvest->profile,
        "%" PRId64 " of %" PRId64 " ms of CPU time are not in the profile: they went to the "
        "kernel's ending of processes, or to ones that were set-uid or otherwise out of reach",
        unseen_ns(harvest, cpu_ns) / NS_PER_MS, cpu_ns / NS_PER_MS);
}

static void print_cpu_gaps(const struct harvest *harvest, int64_t cpu_ns) {
  const struct quality *quality = &harvest->quality;
  const int64_t unsampled_ns = quality->counted_ns - quality->covered_ns;

  const bool is_wall = strcmp(quality->clock, "wall") == 0;
  if (is_notable(unsampled_ns, quality->counted_ns))
    command_warn("%" PRId64 " of %" PRId64 " ms have no stack, and show as [unsampled] or [lost]",
                 unsampled_ns / NS_PER_MS, quality->counted_ns / NS_PER_MS);
  else if (quality->samples < FEW_SAMPLES && (is_wall || unseen_ns(harvest, cpu_ns) == 0))
    command_warn("the run was too brief to sample%s (%" PRId64 " samples in %" PRId64
                 " ms of CPU time): give it more work%s",
                 quality->samples > 0 ? " well" : "", quality->samples,
                 (cpu_ns > 0 || is_wall ? cpu_ns : quality->counted_ns) / NS_PER_MS,
                 is_wall ? "" : ", or use --wall to see where it waits");
}

static bool has_frame(const struct profile *profile, const char *name) {
  for (uint32_t i = 0; i < profile->locations.count; i++)
    if (profile_location_is(profile, i, name))
      return true;
  return false;
}

static void print_holder_gaps(const struct harvest *harvest) {
  if (has_frame(harvest->profile, PROFILE_FRAME_NOT_RELEASED))
    command_warn(PROFILE_FRAME_NOT_RELEASED " has waits that timed out on a lock that was still "
                                            "held at the end: --wall shows where its holder was");
  if (has_frame(harvest->profile, PROFILE_FRAME_ANY_PROCESS))
    command_warn(PROFILE_FRAME_ANY_PROCESS " has waits for shared or robust locks, whose holder "
                                           "may be another process: --block shows who waited");
  command_warn("%s. Locks that are raw futexes, as in Rust and Go, are not seen: use --wall",
               harvest->quality.samples == 0
                   ? "no thread waited for a pthread or C11 mutex, or for a read-write lock"
                   : "each stack is where a holder released a pthread or C11 lock");
}

static void print_event_gaps(enum kind kind, const struct harvest *harvest) {
  if (harvest->quality.samples == 0 && kind == KIND_HEAP)
    command_warn("no allocation was sampled: --heap-rate 1 records them all, unless the program "
                 "has an allocator built in");
  else if (kind == KIND_HOLDERS)
    print_holder_gaps(harvest);
  else if (harvest->quality.samples == 0)
    command_warn("no wait for a pthread lock, condition, semaphore, barrier or join was sampled: "
                 "--wall shows other waits");
}

void summary_print(enum kind kind, const struct harvest *harvest, int64_t cpu_ns) {
  const struct profile *profile = harvest->profile;
  const bool shows_native = print_hottest(kind, harvest);
  print_spans(profile);
  struct losses losses;
  losses_find(profile, profile->default_type, &losses);
  for (size_t i = 0; i < losses.measured; i++)
    command_warn("%s", losses.texts[i]);
  for (size_t i = 0; i < profile->comments.count; i++) {
    const char *comment = profile_string(profile, profile->comments.items[i]);
    if (!quality_is_comment(comment) && !lines_says_trimmed(comment))
      command_warn("%s", comment);
  }
  if (kind == KIND_CPU)
    print_cpu_gaps(harvest, cpu_ns);
  else
    print_event_gaps(kind, harvest);
  if (shows_native && harvest->quality.samples >= FEW_SAMPLES)
    advice_print(profile);
}

/* Appends a path quoted as one word for a shell, and so that no command takes it for an option. */
static void put_path(struct buffer *text, const char *path) {
  bool is_plain = true;
  for (const char *at = path; *at != '\0'; at++)
    is_plain &= isalnum((unsigned char)*at) || strchr("+,-./:=@_", *at) != NULL;
  const size_t start = text->size;
  buffer_printf(text, "%s%s", is_plain ? "" : "'", path[0] == '-' ? "./" : "");
  for (const char *at = path; *at != '\0'; at++)
    *at == '\'' ? buffer_puts(text, "'\\''") : buffer_putc(text, *at);
  buffer_puts(text, is_plain ? "" : "'");
  utf8_make_tail_harmless(text, start);
}

void summary_print_written(enum kind kind, const char *path, bool advises) {
  const enum format format = format_of_path(path);
  struct buffer text = {0};
  buffer_puts(&text, "Wrote ");
  utf8_append_harmless(&text, path);
  if (!advises) {
    buffer_putc(&text, '.');
  } else if (format == FORMAT_FIREFOX || format == FORMAT_FIREFOX_GZIP) {
    buffer_puts(&text, ". Next: load it at profiler.firefox.com");
  } else if (format == FORMAT_HTML || format == FORMAT_SVG || format == FORMAT_TABLE) {
    buffer_puts(&text, format == FORMAT_TABLE ? ". Next: less " : ". Next: xdg-open ");
    put_path(&text, path);
  } else {
    buffer_puts(&text, ". Next: cpuprof flame ");
    put_path(&text, path);
    buffer_printf(&text, " -o %s.html", kind == KIND_CPU ? "flame" : kind_names[kind].name);
  }
  buffer_putc(&text, '\n');
  print(&text);
}
