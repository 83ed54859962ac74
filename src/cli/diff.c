/* cpuprof diff: what changed between two profiles, and whether that should fail a build. */
#include "report/diff.h"

#include "base/file.h"
#include "cli/filter.h"
#include "cli/input.h"
#include "profile/merge.h"
#include "profile/sample_weight.h"
#include "profile/timeline.h"
#include "report/flame.h"
#include "report/output.h"

#include <math.h>
#include <sys/param.h>
#include <unistd.h>

enum { DEFAULT_ROWS = 30 };

static int encode(const struct arguments *arguments, const struct diff *diff, enum format format,
                  struct buffer *out, struct error *error) {
  const struct profile *old = diff->old.profile;
  const struct profile *new = diff->new.profile;
  const struct flame_options page = {
      .old = old,
      .names = {arguments->operands[arguments->operand_count - 1], arguments->operands[0]},
      .sample_weights = {(double)diff->new.weight.value, (double)diff->old.weight.value}};
  if (format == FORMAT_HTML || format == FORMAT_SVG)
    return (format == FORMAT_HTML ? flame_write_html : flame_write_svg)(new, &page, out, error);
  if (format == FORMAT_TABLE) {
    diff_render(diff, 0, false, out);
    return out->failed ? error_no_memory(error) : 0;
  }
  struct profile *delta = profile_copy(new);
  if (delta != NULL)
    timeline_drop(delta); /* the new one's times say nothing of the difference */
  int result = delta != NULL
                   ? profile_merge(delta, old, &(struct merge_options){.subtract = true}, error)
                   : error_no_memory(error);
  if (result >= 0)
    result = output_encode(delta, format, out, error);
  profile_free(delta);
  return result;
}

static int save(const struct arguments *arguments, const struct diff *diff, const char *path) {
  struct buffer bytes = {0};
  struct error error;
  int result = encode(arguments, diff, format_of_path(path), &bytes, &error);
  if (result >= 0)
    result = file_write(path, bytes.data, bytes.size, &error);
  buffer_free(&bytes);
  return result < 0 ? command_fail("%s", error.text) : STATUS_OK;
}

/* A gate that passes says so if it could not have failed. `what` names the row. */
static bool warn_if_blind(const struct diff *diff, const struct diff_row *row, const char *what,
                          double percent) {
  const struct diff_power power = diff_power(diff, row, percent);
  if (power.least_percent <= percent)
    return false;
  struct buffer advice = {0};
  if (percent > 0)
    buffer_printf(
        &advice, ": record %.*f times as long, or at a higher -F", power.times_longer < 10,
        power.times_longer < 10 ? ceil(10 * power.times_longer) / 10 : ceil(power.times_longer));
  command_warn("with %.0f samples, growth of %.200s is sure to show only above %.0f%%, not %g%%%s",
               power.samples, what, ceil(power.least_percent), percent,
               buffer_terminate(&advice) ?: "");
  buffer_free(&advice);
  return true;
}

/* The function with the most samples is the easiest to judge. */
static void state_power(const struct diff *diff, double percent) {
  const struct diff_row *hottest = NULL;
  for (size_t i = 0; i < diff->rows.count; i++)
    if (hottest == NULL || diff->rows.items[i].old > hottest->old)
      hottest = &diff->rows.items[i];
  if (diff->knows_noise && !warn_if_blind(diff, &diff->total, "the total", percent) &&
      hottest != NULL)
    warn_if_blind(diff, hottest, hottest->name, percent);
}

static int judge(const struct diff *diff, double percent) {
  /* A run that went wrong must not pass for an improvement. */
  if (diff->total.old == 0 || diff->total.new == 0)
    return command_fail("the %s profile is empty, so --fail-above has nothing to judge",
                        diff->total.old == 0 ? "old" : "new");
  int status = STATUS_OK;
  for (size_t i = 0; i <= diff->rows.count; i++) {
    const struct diff_row *row = i == 0 ? &diff->total : &diff->rows.items[i - 1];
    if (!diff_is_regression(diff, row, percent))
      continue;
    const char *name = i == 0 ? "the total" : row->name;
    status = row->old == 0
                 ? command_fail("regression: %.200s grew from nothing", name)
                 : command_fail("regression: %.200s grew by %.1f%%, which is above %g%%", name,
                                100 * ((double)row->new / (double)row->old - 1), percent);
  }
  if (status == STATUS_OK)
    state_power(diff, percent);
  return status;
}

/* A graph or a profile is shown in another way than the table. Of `drawn`, only the sides are set.
 */
static int copy_for_output(const struct arguments *arguments, const struct profile *old,
                           const struct profile *new, struct diff *drawn) {
  const char *output = option_value(arguments, "output");
  if (output == NULL || format_of_path(output) == FORMAT_TABLE)
    return STATUS_OK;
  drawn->old.profile = profile_copy(old);
  drawn->new.profile = profile_copy(new);
  if (drawn->old.profile == NULL || drawn->new.profile == NULL)
    return command_no_memory();
  return view_apply(arguments, output_is_report(format_of_path(output)) ? VIEW_GRAPH : VIEW_DATA,
                    &drawn->old.profile, &drawn->new.profile);
}

static int compare(const struct arguments *arguments, struct diff_side old, struct diff_side new,
                   const struct diff *drawn, size_t limit, double percent) {
  const char *output = option_value(arguments, "output");
  const enum table_order measure =
      option_value(arguments, "cum") != NULL ? TABLE_BY_CUMULATIVE : TABLE_BY_SELF;
  struct diff diff;
  struct error error;
  if (diff_build(old, new, measure, &diff, &error) < 0) {
    diff_free(&diff);
    return command_fail("%s", error.text);
  }
  struct buffer text = {0};
  diff.row_title = view_row_title(arguments);
  diff_render(&diff, limit, terminal_has_colour(STDOUT_FILENO), &text);
  int status = command_print(&text);
  if (output != NULL &&
      save(arguments, drawn->new.profile != NULL ? drawn : &diff, output) != STATUS_OK)
    status = STATUS_FAILURE;
  if (percent >= 0 && judge(&diff, percent) != STATUS_OK)
    status = STATUS_FAILURE;
  diff_free(&diff);
  return status;
}

/* The weight is estimated before the filters, which may drop the stacks that show it. */
static int side_load(const struct arguments *arguments, bool is_old, struct diff_side *side) {
  const size_t operand = is_old ? 0 : arguments->operand_count - 1;
  const int status = input_load_whole(arguments, is_old, arguments->operands + operand, 1,
                                      INPUT_NAMES, &side->profile);
  if (status != STATUS_OK)
    return status;
  if (side->weight.value == 0 && sample_weight_estimate(side->profile, &side->weight) < 0)
    return command_no_memory();
  return filter_apply(arguments, &side->profile);
}

static void warn_of_lengths(int64_t old_ns, int64_t new_ns) {
  if (MIN(old_ns, new_ns) < MAX(old_ns, new_ns) / 10 * 9)
    command_warn("the old range lasts %.3f s and the new one %.3f s, and values are not scaled",
                 (double)old_ns / 1e9, (double)new_ns / 1e9);
}

static int diff_run(const struct arguments *arguments) {
  long limit = DEFAULT_ROWS;
  long weight = 0;
  double percent = -1;
  const bool has_two_ranges =
      option_value(arguments, "old-since") != NULL || option_value(arguments, "old-until") != NULL;
  if (arguments->operand_count != 2 && !(arguments->operand_count == 1 && has_two_ranges))
    return command_usage_error(arguments, "name two profiles: the old one, then the new one; or "
                                          "one, with --old-since and --old-until");
  if (option_integer(arguments, "rows", 0, INT_MAX, &limit) != STATUS_OK ||
      option_integer(arguments, "sample-weight", 1, LONG_MAX, &weight) != STATUS_OK ||
      option_percent(arguments, "fail-above", &percent) != STATUS_OK)
    return STATUS_USAGE;
  struct diff_side old = {.weight.value = weight};
  struct diff_side new = {.weight.value = weight};
  int status = side_load(arguments, true, &old) ?: side_load(arguments, false, &new);
  if (status == STATUS_OK && has_two_ranges)
    warn_of_lengths(old.profile->duration_ns, new.profile->duration_ns);
  sample_weight_share(&old.weight, &new.weight);
  struct diff drawn = {.old.weight = old.weight, .new.weight = new.weight};
  status = status ?: copy_for_output(arguments, old.profile, new.profile, &drawn)
               ?: view_apply(arguments, VIEW_ROWS, &old.profile, &new.profile);
  if (status == STATUS_OK)
    status = compare(arguments, old, new, &drawn, (size_t)limit, percent);
  profile_free(drawn.old.profile);
  profile_free(drawn.new.profile);
  profile_free(old.profile);
  profile_free(new.profile);
  return status;
}

static const struct command_option options[] = {
    {"output", 'o', "OUT", "also write a flame graph (.html, .svg), the table (.txt) or NEW - OLD"},
    {"fail-above", 0, "PERCENT", "exit with 1 if the total or a function grew by more than this"},
    {"old-since", 0, "TIME", "in place of --since, for OLD"},
    {"old-until", 0, "TIME", "in place of --until, for OLD"},
    {"cum", 0, NULL, "compare functions together with their callees"},
    {"sample-weight", 0, "N", "the value of one sample in folded stacks; 1 for counts"},
    {"rows", 'n', "N", "show N functions, or all for 0 (30)"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .synopsis = "OLD NEW [-o OUT] [--fail-above PERCENT]",
    .summary = "Compare two profiles of the same work",
    .details =
        "--fail-above ignores changes within sampling noise. A function counts only if it is\n"
        "in OLD, and grew by at least 1% of OLD's total. If there are too few samples to\n"
        "show a growth of PERCENT, it says so, and how much longer to record.\n"
        "To compare two moments of one run, name one file, and give both pairs of times.\n",
    .options = options,
    .reads_profiles = true,
    .run = diff_run,
};
