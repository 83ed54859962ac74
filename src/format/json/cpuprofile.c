/* Reads a .cpuprofile: first the tree, then each node's samples and time, then the stacks,
 * and last the events. */
#include "format/json/formats.h"

#include "base/memory.h"
#include "format/reader_times.h"

#include <inttypes.h>

enum { NO_NODE = INT32_MAX, NS_PER_US = 1000, US_PER_SECOND = 1000000 };

struct node {
  const json_t *json;
  int64_t id, count;
  double time_us;
  int64_t timed_ns; /* what its events hold so far */
  uint32_t parent, sample;
  int location; /* negative for "(root)", which is no frame */
};

/* One of the file's samples. */
struct tick {
  double at_us;
  double node_us; /* the time of its node, up to the end of this sample */
  uint32_t node;
};

struct tree {
  struct reader *reader;
  ARRAY(struct node) nodes;
  ARRAY(struct tick) ticks;
  struct hash_index ids;
  uint32_t label_set;
};

static uint32_t node_find(const struct tree *tree, const json_t *id) {
  int64_t number;
  const bool is_id = document_integer(id, &number);
  for (uint32_t probe = 0, item;
       is_id && hash_index_next(&tree->ids, hash_word((uint64_t)number), &probe, &item);)
    if (tree->nodes.items[item].id == number)
      return item;
  return NO_NODE;
}

static int node_add(struct tree *tree, const json_t *json, uint32_t parent) {
  const uint32_t index = (uint32_t)tree->nodes.count;
  const json_t *id = json_object_get(json, "id");
  const json_t *frame = json_object_get(json, "callFrame") ?: json;
  const json_t *name = json_object_get(frame, "functionName");
  const json_t *line = json_object_get(frame, "lineNumber");
  struct node node = {.json = json, .parent = parent, .location = -1};
  const bool has_id = document_integer(id, &node.id);
  if (!json_is_string(name))
    return reader_fail(tree->reader, "nodes[%" PRIu32 "] has no functionName", index);
  if (node_find(tree, id) != NO_NODE)
    return reader_fail(tree->reader, "nodes[%" PRIu32 "] repeats the id %" PRId64, index, node.id);
  if (strcmp(json_string_value(name), "(root)") != 0) {
    /* Only the layout with callFrame counts lines from 0. */
    node.location = document_add_frame(tree->reader, name, json_object_get(frame, "url"),
                                       json_number_value(line) + (line != NULL && frame != json));
    if (node.location < 0)
      return node.location;
  }
  if (!ARRAY_PUSH(&tree->nodes, node) ||
      (has_id && !hash_index_add(&tree->ids, hash_word((uint64_t)node.id), index)))
    return error_no_memory(tree->reader->error);
  return 0;
}

static int read_nested(struct tree *tree, const json_t *head) {
  int result = node_add(tree, head, NO_NODE);
  for (uint32_t parent = 0; result == 0 && parent < tree->nodes.count; parent++) {
    const json_t *children = json_object_get(tree->nodes.items[parent].json, "children");
    for (size_t i = 0; result == 0 && i < json_array_size(children); i++)
      result = node_add(tree, json_array_get(children, i), parent);
  }
  return result;
}

static int link_nodes(struct tree *tree, uint32_t parent, uint32_t child, uint32_t place) {
  if (parent == NO_NODE || child == NO_NODE)
    return reader_fail(tree->reader, "nodes[%" PRIu32 "] refers to an id that no node has", place);
  uint32_t *known = &tree->nodes.items[child].parent;
  if (*known != NO_NODE && *known != parent)
    return reader_fail(tree->reader, "nodes[%" PRIu32 "] has two parents", child);
  *known = parent;
  return 0;
}

static int read_listed(struct tree *tree, const json_t *nodes) {
  int result = json_is_array(nodes) ? 0 : reader_fail(tree->reader, "nodes is not an array");
  for (size_t i = 0; result == 0 && i < json_array_size(nodes); i++)
    result = node_add(tree, json_array_get(nodes, i), NO_NODE);
  for (uint32_t node = 0; result == 0 && node < tree->nodes.count; node++) {
    const json_t *children = json_object_get(tree->nodes.items[node].json, "children");
    const json_t *parent = json_object_get(tree->nodes.items[node].json, "parent");
    /* Some writers give the root a parent of 0 or -1. */
    if (json_number_value(parent) > 0 || node_find(tree, parent) != NO_NODE)
      result = link_nodes(tree, node_find(tree, parent), node, node);
    for (size_t i = 0; result == 0 && i < json_array_size(children); i++)
      result = link_nodes(tree, node, node_find(tree, json_array_get(children, i)), node);
  }
  return result;
}

/* Adds time to the last sample so far, which is of `node`. */
static void charge(struct tree *tree, struct node *node, double time_us) {
  node->time_us += time_us;
  if (tree->ticks.count > 0)
    tree->ticks.items[tree->ticks.count - 1].node_us = node->time_us;
}

/* Counts each node's samples and time. A sample lasts until the next. If a time steps back, no time
 * is charged until the times pass their highest value so far. */
static int count_samples(struct tree *tree, const json_t *document, double start_us,
                         double end_us) {
  const json_t *samples = json_object_get(document, "samples");
  const json_t *deltas = json_object_get(document, "timeDeltas");
  const json_t *times = deltas ?: json_object_get(document, "timestamps");
  if (times != NULL && json_array_size(times) < json_array_size(samples))
    return reader_fail(tree->reader, "there are %zu samples but %zu times",
                       json_array_size(samples), json_array_size(times));
  struct node *previous = NULL;
  double time_us = start_us, latest_us = start_us;
  for (size_t i = 0; i < json_array_size(samples); i++) {
    const uint32_t node = node_find(tree, json_array_get(samples, i));
    const json_t *time = json_array_get(times, i);
    if (node >= tree->nodes.count)
      return reader_fail(tree->reader, "samples[%zu] is not the id of a node", i);
    if (times != NULL && !json_is_number(time))
      return reader_fail(tree->reader, "the time of samples[%zu] is not a number", i);
    time_us = json_number_value(time) + (deltas != NULL ? time_us : 0);
    if (previous != NULL && time_us > latest_us)
      charge(tree, previous, time_us - latest_us);
    if (previous == NULL || time_us > latest_us)
      latest_us = time_us;
    previous = &tree->nodes.items[node];
    previous->count++;
    if (times != NULL && !ARRAY_PUSH(&tree->ticks, (struct tick){time_us, previous->time_us, node}))
      return error_no_memory(tree->reader->error);
  }
  if (previous != NULL && end_us > latest_us)
    charge(tree, previous, end_us - latest_us);
  return times != NULL;
}

static int add_stack(struct tree *tree, uint32_t leaf) {
  struct reader *reader = tree->reader;
  const struct node *nodes = tree->nodes.items;
  int64_t values[] = {nodes[leaf].count, 0};
  if (values[0] < 0 ||
      !document_round((long double)nodes[leaf].time_us * (int)NS_PER_US, &values[1]))
    return reader_fail(reader, "the count or time of nodes[%" PRIu32 "] is out of range", leaf);
  int result = 0;
  size_t steps = 0;
  for (uint32_t node = leaf; result == 0 && node != NO_NODE; node = nodes[node].parent) {
    if (++steps > tree->nodes.count)
      return reader_fail(reader, "the callers of nodes[%" PRIu32 "] form a cycle", leaf);
    if (nodes[node].location >= 0)
      result = reader_push(reader, nodes[node].location);
    else if (nodes[node].parent != NO_NODE || node == leaf)
      result = reader_push(reader, profile_add_named_location(reader->profile, "(root)"));
  }
  result = result ?: reader_add_sample(reader, tree->label_set, values);
  tree->nodes.items[leaf].sample = reader->last_sample;
  return result;
}

/* Each node's running sum is rounded, so that its events add up to its sample. */
static int add_events(struct tree *tree, int32_t tid) {
  int result = 0;
  for (size_t i = 0; result == 0 && i < tree->ticks.count; i++) {
    const struct tick *tick = &tree->ticks.items[i];
    struct node *node = &tree->nodes.items[tick->node];
    struct event event = {.sample = node->sample, .tid = tid};
    int64_t sum_ns;
    if (!document_round((long double)tick->at_us * (int)NS_PER_US, &event.end_ns) ||
        !document_round((long double)tick->node_us * (int)NS_PER_US, &sum_ns))
      continue;
    result = reader_add_event(tree->reader, event, (const int64_t[]){1, sum_ns - node->timed_ns});
    node->timed_ns = sum_ns;
  }
  return result;
}

/* Returns whether the samples have times, or a negative errno value. */
static int read_values(struct tree *tree, const json_t *document, double us_per_unit) {
  const double start_us = json_number_value(json_object_get(document, "startTime")) * us_per_unit;
  const double end_us = json_number_value(json_object_get(document, "endTime")) * us_per_unit;
  int64_t start_ns, duration_ns;
  if (json_object_get(document, "startTime") != NULL &&
      document_round((long double)start_us * (int)NS_PER_US, &start_ns))
    reader_note_start(tree->reader, start_ns);
  if (document_round((long double)(end_us - start_us) * (int)NS_PER_US, &duration_ns) &&
      duration_ns > tree->reader->profile->duration_ns)
    tree->reader->profile->duration_ns = duration_ns;
  const json_t *samples = json_object_get(document, "samples");
  if (samples != NULL && !json_is_array(samples))
    return reader_fail(tree->reader, "samples is not an array");
  if (json_array_size(samples) > 0)
    return count_samples(tree, document, start_us, end_us);
  for (size_t i = 0; i < tree->nodes.count; i++) {
    struct node *node = &tree->nodes.items[i];
    if (json_object_get(node->json, "selfSize") != NULL)
      return reader_fail(tree->reader, "it is a .heapprofile, which cannot be read");
    document_integer(json_object_get(node->json, "hitCount"), &node->count);
  }
  return 0;
}

int cpuprofile_read(struct reader *reader, const json_t *document, uint32_t label_set,
                    int32_t tid) {
  struct tree tree = {.reader = reader, .label_set = label_set};
  const json_t *nodes = json_object_get(document, "nodes");
  int result = nodes != NULL ? read_listed(&tree, nodes)
                             : read_nested(&tree, json_object_get(document, "head"));
  if (result == 0)
    result = read_values(&tree, document, nodes != NULL ? 1 : US_PER_SECOND);
  const bool has_times = result > 0;
  const bool is_first = reader->profile->type_count == 0;
  if (result >= 0 && is_first)
    result = reader_check(reader, profile_add_type(reader->profile, "samples", "count"));
  if (result >= 0 && is_first && has_times)
    result = reader_check(reader, profile_add_type(reader->profile, "wall", "nanoseconds"));
  reader->profile->default_type = 0;
  for (uint32_t i = 0; result >= 0 && i < tree.nodes.count; i++)
    if (tree.nodes.items[i].count != 0)
      result = add_stack(&tree, i);
  if (result >= 0)
    result = add_events(&tree, tid);
  memory_free(tree.ticks.items);
  memory_free(tree.nodes.items);
  hash_index_free(&tree.ids);
  return result < 0 ? result : 0;
}
