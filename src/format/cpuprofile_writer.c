/* Writes the .cpuprofile format.
 *
 * Each event, or without times each stack, becomes a run of as many samples as it counted, spaced
 * to fill its time. A sample lasts until the next, so the runs follow each other without gaps. */
#include "format/format.h"

#include "base/memory.h"
#include "format/flatten.h"
#include "format/json_string.h"
#include "format/time_unit.h"
#include "format/tracks.h"

#include <errno.h>
#include <inttypes.h>

/* If the profile has more than MAX_REPEATS samples, each run is written as one sample. */
enum { MAX_REPEATS = 1 << 22, MAX_NODES = 1 << 24, NS_PER_US = 1000, NS_PER_MS = 1000000 };

/* Node 0 is the root, so 0 also ends a list of children. A node's id is its index plus one. */
struct node {
  uint32_t parent, location, first_child, next_sibling;
  int64_t hits;
};

struct sample_list {
  const struct profile *flat;
  ARRAY(struct node) nodes;
  struct hash_index index;
  uint32_t *leaves; /* by sample: its node, or 0 until that is known */
  int count_type;   /* or -1 for one sample to a stack */
  int64_t unit_ns;  /* the time that stands for one unit of the default type */
  __int128_t now_ns;
  int64_t last_us;
  struct buffer samples, deltas; /* each item follows a comma */
};

static int node_child(struct sample_list *timeline, uint32_t parent, uint32_t location) {
  const uint64_t hash = hash_word((uint64_t)parent << 32 | location);
  for (uint32_t probe = 0, item; hash_index_next(&timeline->index, hash, &probe, &item);)
    if (timeline->nodes.items[item].parent == parent &&
        timeline->nodes.items[item].location == location)
      return (int)item;
  const uint32_t child = (uint32_t)timeline->nodes.count;
  if (child == MAX_NODES)
    return -EFBIG;
  const struct node node = {parent, location, 0, timeline->nodes.items[parent].first_child, 0};
  if (!ARRAY_PUSH(&timeline->nodes, node) || !hash_index_add(&timeline->index, hash, child))
    return -ENOMEM;
  timeline->nodes.items[parent].first_child = child;
  return (int)child;
}

static int count_type_find(const struct profile *flat) {
  const int type = profile_find_type(flat, "samples", "count");
  __int128_t total = 0;
  for (size_t i = 0; type >= 0 && i < flat->samples.count; i++)
    total += profile_values(flat, i)[type] > 0 ? profile_values(flat, i)[type] : 0;
  return type >= 0 && total <= MAX_REPEATS ? type : -1;
}

static int add_run(struct sample_list *timeline, size_t sample, const int64_t *values) {
  const struct profile *flat = timeline->flat;
  const __int128_t span_ns = (__int128_t)values[flat->default_type] * timeline->unit_ns;
  int64_t count = timeline->count_type >= 0 ? values[timeline->count_type] : 0;
  if (count <= 0)
    count = span_ns > 0;
  if (count == 0)
    return 0;
  if ((timeline->now_ns + span_ns) / NS_PER_US > INT64_MAX)
    return -EFBIG;
  int node = (int)timeline->leaves[sample];
  for (uint32_t depth = node == 0 ? flat->samples.items[sample].depth : 0;
       node >= 0 && depth-- > 0;)
    node = node_child(timeline, (uint32_t)node, profile_frames(flat, sample)[depth]);
  if (node < 0)
    return node;
  timeline->leaves[sample] = (uint32_t)node;
  timeline->nodes.items[node].hits += count;
  for (int64_t i = 0; i < count; i++) {
    const int64_t time_us = (int64_t)((timeline->now_ns + span_ns * i / count) / NS_PER_US);
    buffer_printf(&timeline->samples, ",%d", node + 1);
    buffer_printf(&timeline->deltas, ",%" PRId64, time_us - timeline->last_us);
    timeline->last_us = time_us;
  }
  timeline->now_ns += span_ns;
  return 0;
}

static int add_runs(struct sample_list *timeline, const struct profile *profile,
                    const uint32_t *moved) {
  const struct profile *flat = timeline->flat;
  struct tracks tracks;
  int result = tracks_make(profile, true, &tracks);
  timeline->leaves = memory_alloc(flat->samples.count * sizeof *timeline->leaves);
  if (timeline->leaves == NULL || !ARRAY_PUSH(&timeline->nodes, (struct node){0}))
    result = -ENOMEM;
  for (size_t i = 0; result == 0 && tracks.has_times && i < tracks.parts.count; i++)
    result = add_run(timeline, moved[tracks.parts.items[i].item], tracks.parts.items[i].values);
  for (size_t i = 0; result == 0 && !tracks.has_times && i < flat->samples.count; i++)
    result = add_run(timeline, i, profile_values(flat, i));
  memory_free(timeline->leaves);
  tracks_free(&tracks);
  return result;
}

static void write_node(const struct sample_list *timeline, size_t index, struct buffer *out) {
  const struct profile *flat = timeline->flat;
  const struct node *nodes = timeline->nodes.items;
  const struct function function =
      index > 0 ? *profile_function(flat, &flat->locations.items[nodes[index].location], 0)
                : (struct function){0};
  buffer_printf(out, "%s\n{\"id\":%zu,\"callFrame\":{\"functionName\":", index > 0 ? "," : "",
                index + 1);
  json_string_append(out, index > 0 ? profile_string(flat, function.name) : "(root)");
  buffer_printf(out, ",\"scriptId\":\"%" PRIu32 "\",\"url\":", function.file);
  json_string_append(out, profile_string(flat, function.file));
  buffer_printf(out,
                ",\"lineNumber\":%" PRId64 ",\"columnNumber\":-1},\"hitCount\":%" PRId64
                ",\"children\":[",
                (int64_t)function.start_line - 1, nodes[index].hits);
  for (uint32_t child = nodes[index].first_child; child != 0; child = nodes[child].next_sibling)
    buffer_printf(out, "%" PRIu32 "%s", child + 1, nodes[child].next_sibling != 0 ? "," : "");
  buffer_puts(out, "]}");
}

static void write_list(const char *key, const struct buffer *items, struct buffer *out) {
  buffer_printf(out, ",\n\"%s\":[", key);
  if (items->size > 0)
    buffer_append(out, items->data + 1, items->size - 1);
  buffer_putc(out, ']');
  out->failed |= items->failed;
}

/* Where the default type counts samples and there is a time as well, the time is what to show. */
static void choose_types(struct profile *flat, struct sample_list *timeline) {
  timeline->count_type = count_type_find(flat);
  const bool counts = (int)flat->default_type == timeline->count_type;
  for (uint32_t type = 0; counts && type < flat->type_count; type++) {
    bool usable = time_unit_ns(profile_string(flat, flat->types[type].unit)) != 0;
    for (size_t i = 0; usable && i < flat->samples.count; i++)
      usable = profile_values(flat, i)[type] >= 0;
    if (usable)
      flat->default_type = type;
  }
  timeline->unit_ns = time_unit_ns(profile_string(flat, flat->types[flat->default_type].unit))
                          ?: counts ? NS_PER_MS
                                    : NS_PER_US;
}

int cpuprofile_write(const struct profile *profile, struct buffer *out, struct error *error) {
  struct profile *flat;
  uint32_t *moved;
  int result = flatten(profile, &flat, &moved, error);
  if (result < 0)
    return result;
  struct sample_list timeline = {.flat = flat};
  choose_types(flat, &timeline);
  result = add_runs(&timeline, profile, moved);
  memory_free(moved);
  if (result == 0) {
    buffer_puts(out, "{\"nodes\":[");
    for (size_t i = 0; i < timeline.nodes.count; i++)
      write_node(&timeline, i, out);
    buffer_printf(out, "],\n\"startTime\":0,\"endTime\":%" PRId64,
                  (int64_t)(timeline.now_ns / NS_PER_US));
    write_list("samples", &timeline.samples, out);
    write_list("timeDeltas", &timeline.deltas, out);
    buffer_puts(out, "}\n");
  }
  memory_free(timeline.nodes.items);
  hash_index_free(&timeline.index);
  buffer_free(&timeline.samples);
  buffer_free(&timeline.deltas);
  profile_free(flat);
  if (result == -EFBIG)
    return error_set(error, EFBIG, "the profile is too large for a .cpuprofile: write pprof");
  return result == 0 && !out->failed ? 0 : error_no_memory(error);
}
