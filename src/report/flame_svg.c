/* The still flame graph. It has no script and refers to nothing, so it shows wherever an image
 * does. Its colours follow the rules of flame_page/paint.js. */
#include "report/flame.h"

#include "base/memory.h"
#include "report/flame_stacks.h"
#include "report/flame_text.h"
#include "report/text.h"

#include <inttypes.h>
#include <string.h>

enum {
  WIDTH_PX = 1200,
  MARGIN_PX = 12,
  HEADING_GAP_PX = 14,
  ROW_PX = 18,
  NOTE_PX = 16,
  MAX_ROWS = 256,
  UNTRIMMED_ROWS = 40,
  MAX_COMMENTS = 6,
  TITLE_COLUMNS = 100,
  NOTE_COLUMNS = 170,
  TOOLTIP_COLUMNS = 300,

  /* Across the picture, lengths are in tenths of a pixel. */
  GRAPH_TENTHS = (WIDTH_PX - 2 * MARGIN_PX) * 10,
  SPIRE_TENTHS = GRAPH_TENTHS / 20,
  LEAST_TENTHS = 10,
  GAP_TENTHS = 5,
  COLUMN_TENTHS = 67,
  PADDING_TENTHS = 40,
  LABEL_TENTHS = PADDING_TENTHS + 3 * COLUMN_TENTHS,

  NOISE_DEVIATIONS = 3,
};

static const char STYLE[] =
    "<style>\n"
    "text{font:11px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1f1a17;"
    "pointer-events:none}\n"
    ".page{fill:#fff}.title{font:600 17px system-ui,sans-serif}\n"
    ".note{font:12px system-ui,sans-serif;fill:#656d76}\n"
    "@media(prefers-color-scheme:dark){.page{fill:#14171c}.title{fill:#e6e9ee}"
    ".note{fill:#9aa4b0}}\n"
    "</style>\n";

/* The stacks [begin, end), which share their first `row` frames. */
struct box {
  size_t begin, end;
  uint32_t row;
  const char *name;
  uint32_t function;
  double start; /* the sum of the values to its left */
  int64_t values[FLAME_SIDES];
  double variance; /* of the sampling noise in the difference of those */
};

struct picture {
  struct flame_stacks stacks;
  const struct flame_type *type;
  bool inverted, differential, too_deep;
  ARRAY(struct box) boxes; /* row by row; the first is the root */
  int64_t vanished;        /* the old value of the stacks that the new profile lacks */
};

static int to_tenths(const struct picture *picture, double value) {
  const int64_t total = picture->boxes.items[0].values[FLAME_NEW];
  const double share = total > 0 ? value / (double)total : 1;
  return share < 1 ? (int)(share * (double)GRAPH_TENTHS) : GRAPH_TENTHS;
}

static void add_value(const struct picture *picture, size_t index, struct box *box) {
  const struct flame_stacks *stacks = &picture->stacks;
  const struct flame_stack *stack = &stacks->stacks.items[index];
  const int64_t value = flame_stacks_value(stacks, stack, stacks->default_type);
  add_saturating(&box->values[stack->side], value);
  box->variance += (double)value * flame_stacks_sample_weight(stacks, stack, stacks->default_type);
}

static int compare_boxes(const void *left, const void *right, void *unused) {
  (void)unused;
  const struct box *a = left, *b = right;
  return COMPARE(b->values[FLAME_NEW], a->values[FLAME_NEW]) ?: strcmp(a->name, b->name);
}

/* Adds those children that are wide enough to see, the widest first. */
static bool add_children(struct picture *picture, struct box parent) {
  const struct flame_stack *stacks = picture->stacks.stacks.items;
  const uint32_t *frames = picture->stacks.frames.items;
  const size_t first = picture->boxes.count;
  size_t at = parent.begin;
  while (at < parent.end && stacks[at].depth == parent.row)
    at++;
  while (at < parent.end) {
    struct box child = {.begin = at, .row = parent.row + 1};
    child.function = frames[stacks[at].first_frame + parent.row];
    child.name = picture->stacks.functions.items[child.function].name;
    while (at < parent.end && frames[stacks[at].first_frame + parent.row] == child.function)
      add_value(picture, at++, &child);
    child.end = at;
    if (child.values[FLAME_NEW] == 0 ||
        to_tenths(picture, (double)child.values[FLAME_NEW]) < LEAST_TENTHS)
      continue;
    if (child.row == MAX_ROWS)
      picture->too_deep = true;
    else if (!ARRAY_PUSH(&picture->boxes, child))
      return false;
  }
  struct box *boxes = picture->boxes.items;
  array_sort(boxes + first, picture->boxes.count - first, sizeof *boxes, compare_boxes, NULL);
  for (size_t i = first; i < picture->boxes.count; i++) {
    boxes[i].start = parent.start;
    parent.start += (double)boxes[i].values[FLAME_NEW];
  }
  return true;
}

static void sum_vanished(struct picture *picture) {
  const struct flame_stack *stacks = picture->stacks.stacks.items;
  const size_t count = picture->stacks.stacks.count;
  for (size_t at = 0; at < count;) {
    const struct flame_stack *first = &stacks[at];
    struct box sum = {0};
    while (at < count && stacks[at].depth == first->depth &&
           flame_stacks_shared(&picture->stacks, first, &stacks[at]) == first->depth)
      add_value(picture, at++, &sum);
    if (sum.values[FLAME_NEW] == 0)
      add_saturating(&picture->vanished, sum.values[FLAME_OLD]);
  }
}

/* Drops the deepest rows where they hold only narrow frames. One deep sample would otherwise make
 * the picture several screens of empty space. */
static void trim_spires(struct picture *picture) {
  const struct box *boxes = picture->boxes.items;
  size_t end = picture->boxes.count;
  while (end > 1 && to_tenths(picture, (double)boxes[end - 1].values[FLAME_NEW]) < SPIRE_TENTHS)
    end--;
  const uint32_t last_row = boxes[end - 1].row;
  while (end < picture->boxes.count &&
         (boxes[end].row <= last_row || boxes[end].row < UNTRIMMED_ROWS))
    end++;
  picture->too_deep |= end < picture->boxes.count;
  picture->boxes.count = end;
}

static bool lay_out(struct picture *picture) {
  struct box root = {.end = picture->stacks.stacks.count, .name = "all"};
  for (size_t i = 0; i < root.end; i++)
    add_value(picture, i, &root);
  bool ok = ARRAY_PUSH(&picture->boxes, root);
  for (size_t i = 0; ok && i < picture->boxes.count; i++)
    ok = add_children(picture, picture->boxes.items[i]);
  if (ok)
    trim_spires(picture);
  if (picture->differential)
    sum_vanished(picture);
  return ok;
}

static bool is_noise(const struct box *box) {
  const double change = (double)(box->values[FLAME_NEW] - box->values[FLAME_OLD]);
  return change * change <= NOISE_DEVIATIONS * NOISE_DEVIATIONS * box->variance;
}

static uint32_t blend(uint32_t from, uint32_t to, double share) {
  uint32_t colour = 0;
  for (int shift = 0; shift < 24; shift += 8)
    colour |= (uint32_t)((from >> shift & 0xff) * (1 - share) + (to >> shift & 0xff) * share)
              << shift;
  return colour;
}

static uint32_t colour_of(const struct picture *picture, const struct box *box) {
  static const uint32_t shades[ORIGINS][2] = {[ORIGIN_PROGRAM] = {0xf5a06c, 0xf9cd80},
                                              [ORIGIN_LIBRARY] = {0x8fbde8, 0xbcd9f2},
                                              [ORIGIN_KERNEL] = {0xee8f9c, 0xf5b8c0},
                                              [ORIGIN_PYTHON] = {0x8fce8a, 0xc0e3a4}};
  static const uint32_t grey = 0xd5d9df;
  if (picture->differential) {
    const double now = (double)box->values[FLAME_NEW];
    const double before = (double)box->values[FLAME_OLD];
    if (is_noise(box))
      return grey;
    return now > before ? blend(0xf8d3cd, 0xf0705f, 1 - before / now)
                        : blend(0xcbdff7, 0x5c9ded, 1 - now / before);
  }
  const enum frame_origin origin =
      box->row > 0 ? picture->stacks.functions.items[box->function].origin : ORIGIN_NONE;
  if (origin == ORIGIN_NONE)
    return grey;
  uint32_t hash = 0;
  for (const uint8_t *at = (const uint8_t *)box->name; *at != 0; at++)
    hash = (hash * 31 + *at) % 65521;
  return blend(shades[origin][0], shades[origin][1], hash % 8 / 7.0);
}

static void put_quantity(const struct picture *picture, int64_t value, struct buffer *out) {
  text_quantity(out, value, picture->type->unit, 0);
}

static void put_change(const struct picture *picture, const struct box *box, struct buffer *out) {
  const int64_t before = box->values[FLAME_OLD];
  const int64_t change = box->values[FLAME_NEW] - before;
  buffer_puts(out, ", was ");
  put_quantity(picture, before, out);
  if (before == 0 || change == 0)
    return;
  buffer_puts(out, change > 0 ? " (+" : " (");
  text_percent(out, change, before, 0);
  buffer_puts(out, is_noise(box) ? ", within noise)" : ")");
}

static void put_tooltip(const struct picture *picture, const struct box *box, struct buffer *out) {
  buffer_puts(out, "<title>");
  flame_text_xml_name(out, box->name, TOOLTIP_COLUMNS);
  buffer_putc(out, '\n');
  put_quantity(picture, box->values[FLAME_NEW], out);
  buffer_puts(out, ", ");
  text_percent(out, box->values[FLAME_NEW], picture->boxes.items[0].values[FLAME_NEW], 0);
  if (picture->differential)
    put_change(picture, box, out);
  const struct flame_function *function =
      box->row > 0 ? &picture->stacks.functions.items[box->function] : NULL;
  if (function != NULL && function->file[0] != '\0') {
    buffer_putc(out, '\n');
    flame_text_xml(out, basename(function->file), TOOLTIP_COLUMNS);
    if (function->line != 0)
      buffer_printf(out, ":%" PRIu32, function->line);
    buffer_puts(out, function->in_other_files ? " and other files" : "");
  }
  buffer_puts(out, "</title>");
}

static void put_box(const struct picture *picture, const struct box *box, uint32_t y_px,
                    struct buffer *out) {
  const int x = MARGIN_PX * 10 + (box->row > 0 ? to_tenths(picture, box->start) : 0);
  const int full = to_tenths(picture, (double)box->values[FLAME_NEW]);
  const int width = full > 2 * LEAST_TENTHS ? full - GAP_TENTHS : full;
  buffer_puts(out, "<g>");
  put_tooltip(picture, box, out);
  buffer_printf(out,
                "<rect x=\"%d.%d\" y=\"%" PRIu32 "\" width=\"%d.%d\" height=\"%d\" rx=\"2\" "
                "fill=\"#%06" PRIx32 "\"/>",
                x / 10, x % 10, y_px, width / 10, width % 10, ROW_PX - 1, colour_of(picture, box));
  const int columns = (width - PADDING_TENTHS) / COLUMN_TENTHS;
  if (width >= LABEL_TENTHS) {
    buffer_printf(out, "<text x=\"%d\" y=\"%" PRIu32 "\">", (x + PADDING_TENTHS) / 10, y_px + 12);
    flame_text_xml_name(out, box->name, (size_t)columns);
    buffer_puts(out, "</text>");
  }
  buffer_puts(out, "</g>\n");
}

static void begin_note(uint32_t *y_px, struct buffer *out) {
  *y_px += NOTE_PX;
  buffer_printf(out, "<text class=\"note\" x=\"%d\" y=\"%" PRIu32 "\">", MARGIN_PX, *y_px);
}

static void put_note(const char *text, uint32_t *y_px, struct buffer *out) {
  begin_note(y_px, out);
  flame_text_xml(out, text, NOTE_COLUMNS);
  buffer_puts(out, "</text>\n");
}

static void put_losses(const struct picture *picture, uint32_t *y_px, struct buffer *out) {
  for (enum flame_side side = 0; side < FLAME_SIDES; side++) {
    struct losses losses;
    const char *prefix = flame_stacks_losses(&picture->stacks, side, &losses);
    for (size_t i = 0; i < losses.count; i++) {
      begin_note(y_px, out);
      buffer_puts(out, prefix);
      flame_text_xml(out, losses.texts[i], NOTE_COLUMNS);
      buffer_puts(out, "</text>\n");
    }
  }
}

/* Returns its height. */
static uint32_t put_heading(const struct picture *picture, struct buffer *out) {
  uint32_t y_px = 28;
  buffer_printf(out, "<text class=\"title\" x=\"%d\" y=\"%" PRIu32 "\">", MARGIN_PX, y_px);
  flame_text_xml(out, picture->stacks.title, TITLE_COLUMNS);
  buffer_puts(out, "</text>\n");
  begin_note(&y_px, out);
  flame_text_xml(out, picture->type->name, TITLE_COLUMNS);
  buffer_puts(out, ": ");
  put_quantity(picture, picture->boxes.items[0].values[FLAME_NEW], out);
  if (picture->differential)
    put_change(picture, &picture->boxes.items[0], out);
  buffer_puts(out, picture->inverted ? ", inverted</text>\n" : "</text>\n");
  put_losses(picture, &y_px, out);
  return y_px + HEADING_GAP_PX;
}

static bool has_other_origins(const struct picture *picture) {
  for (size_t i = 1; i < picture->boxes.count; i++)
    if (picture->stacks.functions.items[picture->boxes.items[i].function].origin > ORIGIN_PROGRAM)
      return true;
  return false;
}

static void put_notes(const struct picture *picture, uint32_t *y_px, struct buffer *out) {
  if (picture->differential)
    put_note("Widths are the new profile's. Red grew, blue shrank, and grey is unchanged or within "
             "sampling noise.",
             y_px, out);
  else if (has_other_origins(picture))
    put_note("Orange is the program, blue a library, red the kernel, and green Python.", y_px, out);
  if (picture->vanished > 0) {
    begin_note(y_px, out);
    buffer_puts(out, "Stacks that only the old profile has are not drawn: ");
    put_quantity(picture, picture->vanished, out);
    buffer_puts(out, ".</text>\n");
  }
  if (picture->boxes.items[0].values[FLAME_NEW] == 0)
    put_note("There are no samples to show.", y_px, out);
  if (picture->too_deep)
    put_note("The deepest frames are not drawn. The HTML flame graph has them all.", y_px, out);
  if (picture->stacks.has_negatives)
    put_note(FLAME_NEGATIVES_REMARK, y_px, out);
  const struct profile *profile = picture->stacks.profiles[FLAME_NEW];
  for (size_t i = 0; i < profile->comments.count && i < MAX_COMMENTS; i++)
    put_note(profile_string(profile, profile->comments.items[i]), y_px, out);
  if (profile->comments.count > MAX_COMMENTS)
    put_note("The HTML flame graph has the rest of the comments.", y_px, out);
}

/* Frees `part`. */
static void put_part(struct buffer *part, struct buffer *out) {
  if (part->size > 0)
    buffer_append(out, part->data, part->size);
  out->failed |= part->failed;
  buffer_free(part);
}

static void put_picture(const struct picture *picture, struct buffer *out) {
  const uint32_t last_row = picture->boxes.items[picture->boxes.count - 1].row;
  struct buffer heading = {0}, notes = {0};
  const uint32_t heading_px = put_heading(picture, &heading);
  uint32_t height_px = heading_px + (last_row + 1) * ROW_PX + 2;
  put_notes(picture, &height_px, &notes);
  height_px += MARGIN_PX;
  buffer_printf(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
                "\" viewBox=\"0 0 %d %" PRIu32 "\">\n%s"
                "<rect class=\"page\" width=\"100%%\" height=\"100%%\" rx=\"6\"/>\n",
                WIDTH_PX, height_px, WIDTH_PX, height_px, STYLE);
  put_part(&heading, out);
  for (size_t i = 0; i < picture->boxes.count; i++) {
    const struct box *box = &picture->boxes.items[i];
    const uint32_t from_top = picture->inverted ? box->row : last_row - box->row;
    put_box(picture, box, heading_px + from_top * ROW_PX, out);
  }
  put_part(&notes, out);
  buffer_puts(out, "</svg>\n");
}

int flame_write_svg(const struct profile *profile, const struct flame_options *options,
                    struct buffer *out, struct error *error) {
  options = options ?: &flame_no_options;
  struct picture picture = {.inverted = options->inverted, .differential = options->old != NULL};
  const int result = flame_stacks_build(profile, options, picture.inverted, &picture.stacks, error);
  if (result != 0)
    return result;
  picture.type = &picture.stacks.types[picture.stacks.default_type];
  const bool ok = lay_out(&picture);
  if (ok)
    put_picture(&picture, out);
  memory_free(picture.boxes.items);
  flame_stacks_free(&picture.stacks);
  return ok && !out->failed ? 0 : error_no_memory(error);
}
