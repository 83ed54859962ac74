#include "report/callers.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "profile/placeholder.h"

/* What one location is to this search. Both are 0 for such frames as [unknown]. */
struct role {
  uint32_t row_plus_one; /* if it has no name */
  string_id name;        /* if it has one */
};

struct stripped {
  double weight, heaviest;
  string_id caller;   /* of the heaviest call */
  size_t last_sample; /* the last one counted, plus one */
};

struct call {
  uint32_t row;
  string_id caller;
  double weight;
};

struct search {
  struct hash_index rows_by_name, calls_by_ends;
  struct role *roles;    /* by location */
  struct stripped *rows; /* by row */
  ARRAY(struct call) calls;
};

static uint64_t name_hash(const char *name) { return hash_bytes(name, strlen(name), 0); }

static struct role role_of(const struct search *search, const struct table *table,
                           const struct profile *profile, const struct location *location) {
  const string_id id = location->line_count > 0 ? profile_function(profile, location, 0)->name : 0;
  const char *name = profile_string(profile, id);
  if (!placeholder_is_offset(name))
    return (struct role){.name = name[0] != '[' ? id : 0};
  for (uint32_t probe = 0, row;
       hash_index_next(&search->rows_by_name, name_hash(name), &probe, &row);)
    if (strcmp(table->rows.items[row].name, name) == 0)
      return (struct role){.row_plus_one = row + 1};
  return (struct role){0, 0};
}

/* Finds a call or adds it. NULL when memory runs out. */
static struct call *call_intern(struct search *search, uint32_t row, string_id caller) {
  const uint64_t hash = hash_word((uint64_t)row << 32 | caller);
  for (uint32_t probe = 0, item; hash_index_next(&search->calls_by_ends, hash, &probe, &item);)
    if (search->calls.items[item].row == row && search->calls.items[item].caller == caller)
      return &search->calls.items[item];
  if (!ARRAY_PUSH(&search->calls, (struct call){row, caller, 0}) ||
      !hash_index_add(&search->calls_by_ends, hash, (uint32_t)search->calls.count - 1))
    return NULL;
  return &search->calls.items[search->calls.count - 1];
}

/* A recursive function counts once, where it is first entered. */
static bool count_sample(struct search *search, const struct profile *profile, size_t sample,
                         double weight) {
  string_id caller = 0;
  for (uint32_t frame = profile->samples.items[sample].depth; frame-- > 0;) {
    const struct role role = search->roles[profile_frames(profile, sample)[frame]];
    caller = role.name ?: caller;
    struct stripped *row = role.row_plus_one != 0 ? &search->rows[role.row_plus_one - 1] : NULL;
    if (row == NULL || row->last_sample == sample + 1)
      continue;
    row->last_sample = sample + 1;
    row->weight += weight;
    if (caller == 0)
      continue;
    struct call *call = call_intern(search, role.row_plus_one - 1, caller);
    if (call == NULL)
      return false;
    call->weight += weight;
    if (call->weight > row->heaviest) {
      row->heaviest = call->weight;
      row->caller = caller;
    }
  }
  return true;
}

static bool search_run(struct search *search, const struct profile *profile, uint32_t type,
                       struct table *table) {
  search->roles = memory_alloc((profile->locations.count + 1) * sizeof *search->roles);
  search->rows = memory_alloc((table->rows.count + 1) * sizeof *search->rows);
  if (search->roles == NULL || search->rows == NULL)
    return false;
  for (size_t i = 0; i < profile->locations.count; i++)
    search->roles[i] = role_of(search, table, profile, &profile->locations.items[i]);
  for (size_t i = 0; i < profile->samples.count; i++) {
    const double value = (double)profile_values(profile, i)[type];
    if (!count_sample(search, profile, i, value < 0 ? -value : value))
      return false;
  }
  for (size_t i = 0; i < table->rows.count; i++) {
    const struct stripped *row = &search->rows[i];
    if (row->caller == 0)
      continue;
    const int name = profile_add_string(table->names, profile_string(profile, row->caller));
    if (name < 0)
      return false;
    table->rows.items[i].caller = profile_string(table->names, (string_id)name);
    table->rows.items[i].caller_percent = (int)(100 * row->heaviest / row->weight + 0.5);
  }
  return true;
}

bool callers_find(const struct profile *profile, uint32_t type, struct table *table) {
  struct search search = {0};
  bool is_done = true;
  for (uint32_t i = 0; i < table->rows.count && is_done; i++)
    if (placeholder_is_offset(table->rows.items[i].name))
      is_done = hash_index_add(&search.rows_by_name, name_hash(table->rows.items[i].name), i);
  if (is_done && search.rows_by_name.count > 0)
    is_done = search_run(&search, profile, type, table);
  hash_index_free(&search.rows_by_name);
  hash_index_free(&search.calls_by_ends);
  memory_free(search.roles);
  memory_free(search.rows);
  memory_free(search.calls.items);
  return is_done;
}

const char *callers_find_holder(const struct profile *profile, const struct table_row *row,
                                int *percent) {
  const int name = profile_find_string(profile, row->name);
  double *weights = name > 0 ? memory_alloc(profile->strings.count * sizeof *weights) : NULL;
  string_id heaviest = 0;
  for (size_t i = 0; weights != NULL && i < profile->samples.count; i++) {
    if (profile->samples.items[i].depth == 0)
      continue;
    const struct location *leaf = &profile->locations.items[profile_frames(profile, i)[0]];
    if (leaf->line_count < 2 || profile_function(profile, leaf, 0)->name != (string_id)name)
      continue;
    const string_id holder = profile_function(profile, leaf, leaf->line_count - 1)->name;
    weights[holder] += (double)profile_values(profile, i)[profile->default_type];
    heaviest = weights[holder] > weights[heaviest] ? holder : heaviest;
  }
  *percent = heaviest != 0 ? (int)(100 * weights[heaviest] / (double)row->self + 0.5) : 0;
  memory_free(weights);
  return *percent > 0 && heaviest != (string_id)name ? profile_string(profile, heaviest) : NULL;
}

void callers_open_remark(struct buffer *out, int percent, const char *relation) {
  if (percent < 100)
    buffer_printf(out, " (%d%% %s ", percent, relation);
  else
    buffer_printf(out, " (%s ", relation);
}

void callers_append_name(struct buffer *out, const struct table_row *row) {
  utf8_append_harmless(out, row->name);
  if (row->caller == NULL)
    return;
  callers_open_remark(out, row->caller_percent, "under");
  utf8_append_harmless(out, row->caller);
  buffer_putc(out, ')');
}
