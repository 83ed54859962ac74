#include "format/firefox_tables.h"

#include "base/memory.h"
#include "format/flatten.h"
#include "format/json_string.h"

#include <inttypes.h>
#include <string.h>

#define NONE UINT32_MAX

uint32_t firefox_string(struct firefox_tables *tables, const char *text) {
  if (tables->texts == NULL)
    tables->texts = profile_create();
  const int id =
      tables->texts != NULL && text != NULL ? profile_add_string(tables->texts, text) : -1;
  tables->failed |= id < 0;
  return id < 0 ? 0 : (uint32_t)id;
}

static uint32_t name_add(struct firefox_tables *tables, const struct location *location,
                         const struct function *function) {
  const char *name = profile_function_name(tables->profile, function);
  if (name[0] != '\0')
    return firefox_string(tables, name);
  struct buffer text = {0};
  flatten_append_unnamed(tables->profile, location, &text);
  const uint32_t id = firefox_string(tables, buffer_terminate(&text));
  buffer_free(&text);
  return id;
}

/* The viewer marks a call as inlined only if it names the symbol that holds it. */
static void add_frames(struct firefox_tables *tables, const struct location *location) {
  const struct profile *profile = tables->profile;
  const char *module = basename(profile_module(profile, location));
  const uint32_t library =
      module[0] != '\0' ? location->mapping : (uint32_t)profile->mappings.count;
  const uint32_t resource =
      module[0] != '\0' ? TUPLES_ADD(&tables->resources, library, firefox_string(tables, module))
                        : NONE;
  const uint32_t count = location->line_count ?: 1;
  uint32_t symbol = NONE;
  for (uint32_t depth = 0; depth < count; depth++) {
    struct line line = {0};
    struct function function = {0};
    if (location->line_count > 0) {
      line = *profile_line(profile, location, count - 1 - depth);
      function = profile->functions.items[line.function];
    }
    const uint32_t name = name_add(tables, location, &function);
    const uint32_t file = firefox_string(tables, profile_string(profile, function.file));
    const uint32_t row =
        TUPLES_ADD(&tables->functions, name, resource, file ?: NONE, function.start_line ?: NONE);
    const uint32_t frame =
        TUPLES_ADD(&tables->frames, row, depth, symbol, line.line ?: NONE, line.column ?: NONE);
    tables->failed |= !ARRAY_PUSH(&tables->location_frames, frame);
    if (depth == 0 && count > 1)
      symbol = TUPLES_ADD(&tables->symbols, library, name);
  }
}

static uint32_t stack_extend(struct firefox_tables *tables, uint32_t stack, uint32_t index) {
  const struct location *location = &tables->profile->locations.items[index];
  const uint32_t known = TUPLES_ADD(&tables->locations, index);
  if (known == tables->first_frames.count) {
    tables->failed |= !ARRAY_PUSH(&tables->first_frames, (uint32_t)tables->location_frames.count);
    add_frames(tables, location);
  }
  tables->failed |= tables->locations.failed;
  for (uint32_t i = 0; !tables->failed && i < (location->line_count ?: 1); i++)
    stack = TUPLES_ADD(&tables->stacks, stack,
                       tables->location_frames.items[tables->first_frames.items[known] + i]);
  return stack;
}

uint32_t firefox_stack(struct firefox_tables *tables, uint32_t sample) {
  const uint32_t known = TUPLES_ADD(&tables->samples, sample);
  if (known < tables->sample_stacks.count)
    return tables->sample_stacks.items[known];
  uint32_t stack = NONE;
  for (uint32_t depth = tables->profile->samples.items[sample].depth; depth-- > 0;)
    stack = stack_extend(tables, stack, profile_frames(tables->profile, sample)[depth]);
  if (stack == NONE) {
    const uint32_t function = TUPLES_ADD(
        &tables->functions, firefox_string(tables, PROFILE_FRAME_UNKNOWN), NONE, NONE, NONE);
    const uint32_t frame = TUPLES_ADD(&tables->frames, function, 0, NONE, NONE, NONE);
    stack = TUPLES_ADD(&tables->stacks, NONE, frame);
  }
  tables->failed |= !ARRAY_PUSH(&tables->sample_stacks, stack);
  return stack;
}

void firefox_write_constant(const char *name, const char *value, size_t count, struct buffer *out) {
  buffer_printf(out, "\"%s\":[", name);
  for (size_t i = 0; i < count; i++) {
    buffer_puts(out, i > 0 ? "," : "");
    buffer_puts(out, value);
  }
  buffer_puts(out, "],");
}

/* The first columns of a table are the fields of its tuples, and `value` stands for NONE. In the
 * others, `value` fills every row. */
struct column {
  const char *name, *value;
};

static void table_finish(const char *name, struct tuples *table, size_t fields,
                         const struct column *columns, struct buffer *out) {
  buffer_printf(out, ",\n\"%s\":{", name);
  for (size_t field = 0; field < fields; field++, columns++) {
    buffer_printf(out, "\"%s\":[", columns->name);
    for (size_t i = 0; i < table->rows.count; i++) {
      buffer_puts(out, i > 0 ? "," : "");
      if (table->rows.items[i].fields[field] == NONE)
        buffer_puts(out, columns->value ?: "null");
      else
        buffer_printf(out, "%" PRIu32, table->rows.items[i].fields[field]);
    }
    buffer_puts(out, "],");
  }
  for (; columns->name != NULL; columns++)
    firefox_write_constant(columns->name, columns->value, table->rows.count, out);
  buffer_printf(out, "\"length\":%zu}", table->rows.count);
  out->failed |= !tuples_free(table);
}

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {NULL, NULL}})

void firefox_tables_finish(struct firefox_tables *tables, struct buffer *out) {
  table_finish("stackTable", &tables->stacks, 2, COLUMNS({"prefix", NULL}, {"frame", NULL}), out);
  table_finish("frameTable", &tables->frames, 5,
               COLUMNS({"func", NULL}, {"inlineDepth", NULL}, {"nativeSymbol", NULL},
                       {"line", NULL}, {"column", NULL}, {"address", "-1"}, {"category", "0"},
                       {"subcategory", "0"}, {"innerWindowID", "0"}),
               out);
  table_finish("funcTable", &tables->functions, 4,
               COLUMNS({"name", NULL}, {"resource", "-1"}, {"fileName", NULL}, {"lineNumber", NULL},
                       {"columnNumber", "null"}, {"isJS", "false"}, {"relevantForJS", "false"}),
               out);
  table_finish("resourceTable", &tables->resources, 2,
               COLUMNS({"lib", NULL}, {"name", NULL}, {"host", "null"}, {"type", "1"}), out);
  table_finish(
      "nativeSymbols", &tables->symbols, 2,
      COLUMNS({"libIndex", NULL}, {"name", NULL}, {"address", "0"}, {"functionSize", "null"}), out);
  buffer_puts(out, ",\n\"stringArray\":[\"\"");
  for (string_id i = 1; tables->texts != NULL && i < tables->texts->strings.count; i++) {
    buffer_putc(out, ',');
    json_string_append(out, profile_string(tables->texts, i));
  }
  buffer_putc(out, ']');
  out->failed |= !tuples_free(&tables->samples);
  out->failed |= !tuples_free(&tables->locations) || tables->failed;
  profile_free(tables->texts);
  memory_free(tables->sample_stacks.items);
  memory_free(tables->first_frames.items);
  memory_free(tables->location_frames.items);
  *tables = (struct firefox_tables){.profile = tables->profile};
}

/* One for each mapping, and a last one for code that is in none. */
void firefox_write_libraries(const struct profile *profile, struct buffer *out) {
  static const char *const keys[] = {"name", "path", "debugName", "debugPath"};
  for (size_t i = 0; i <= profile->mappings.count; i++) {
    const struct mapping mapping =
        i < profile->mappings.count ? profile->mappings.items[i] : (struct mapping){0};
    const char *path = profile_string(profile, mapping.path);
    buffer_puts(out, i > 0 ? ",\n{" : "[\n{");
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
      buffer_printf(out, "\"%s\":", keys[key]);
      json_string_append(out, key % 2 == 0 ? basename(path) : path);
      buffer_putc(out, ',');
    }
    buffer_puts(out, "\"arch\":\"\",\"breakpadId\":\"\",\"codeId\":");
    json_string_append(out, profile_string(profile, mapping.build_id));
    buffer_putc(out, '}');
  }
  buffer_putc(out, ']');
}
