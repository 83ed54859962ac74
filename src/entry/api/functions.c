/* The table by function of a profile. */
#include "base/memory.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "report/table.h"

#include <errno.h>
#include <string.h>

/* One block: the table, its rows, a pointer to each, then the names. */
static struct cpuprof_table *publish(const struct profile *data, const struct table *table) {
  const size_t count = table->rows.count;
  size_t size =
      sizeof(struct cpuprof_table) + count * (sizeof(struct cpuprof_function) + sizeof(void *));
  for (size_t i = 0; i < count; i++)
    size += strlen(table->rows.items[i].name) + 1;
  struct cpuprof_table *view = memory_alloc(size);
  if (view == NULL)
    return NULL;
  struct cpuprof_function *functions = (struct cpuprof_function *)(view + 1);
  const struct cpuprof_function **pointers = (const struct cpuprof_function **)(functions + count);
  char *text = (char *)(pointers + count);
  for (size_t i = 0; i < count; i++) {
    const struct table_row *row = &table->rows.items[i];
    functions[i] = (struct cpuprof_function){text, row->self, row->cumulative};
    pointers[i] = &functions[i];
    text = stpcpy(text, row->name) + 1;
  }
  const struct value_type type = data->types[data->default_type];
  *view = (struct cpuprof_table){.type = profile_string(data, type.type),
                                 .unit = profile_string(data, type.unit),
                                 .total_weight = table->total,
                                 .function_count = count,
                                 .functions = pointers};
  return view;
}

static int build_table(const struct profile *data, enum handle_view view, void **out,
                       struct error *error) {
  (void)view;
  struct table table;
  const int result = table_build(data, data->default_type, &table, error);
  if (result < 0)
    return result;
  *out = publish(data, &table);
  table_free(&table);
  return *out != NULL ? 0 : error_no_memory(error);
}

EXPORT int cpuprof_profile_table(const cpuprof_profile *profile, const struct cpuprof_table **out) {
  if (profile == NULL || out == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_table needs a profile and `out`, not NULL");
  const void *view = NULL;
  const int result = handle_view(profile, VIEW_TABLE, build_table, &view);
  if (result == 0)
    *out = view;
  return result;
}
