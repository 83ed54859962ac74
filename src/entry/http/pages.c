#include "entry/http/pages.h"

#include "base/file.h"
#include "base/utf8.h"
#include "collect/names.h"
#include "collect/stack_table.h"
#include "entry/http/request.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "source/source.h"
#include "unwind/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

enum { MAX_CMDLINE_BYTES = 128 * 1024 };

void http_page_index(const char *link_base, struct buffer *out) {
  buffer_puts(out, "<!doctype html>\n<html lang=en><meta charset=utf-8><title>cpuprof</title>\n"
                   "<style>:root{color-scheme:light dark;font:16px/1.6 system-ui}"
                   "td{padding-right:1.5em}</style>\n<h1>Profiles of this process</h1>\n<table>\n");
  for (const struct http_route *row = http_routes; row->about != NULL; row++) {
    const char *timing = http_route_is_timed(row) ? "&amp;seconds=5" : "";
    const bool is_off = sources[row->kind]->sites != NULL && source_rate(row->kind) == 0;
    buffer_printf(out,
                  "<tr><td><a href=\"%s%s\">%s</a><td><a href=\"%sflame?kind=%s%s\">flame graph</a>"
                  "<td><a href=\"%s%s?debug=1%s\">text</a><td>%s%s\n",
                  link_base, row->name, row->name, link_base, row->name, timing, link_base,
                  row->name, timing, row->about, is_off ? " (off)" : "");
  }
  buffer_printf(out,
                "</table>\n<p>Also <a href=\"%scmdline\">cmdline</a> and <a href=\"%ssymbol\">"
                "symbol</a>.\n<p><code>seconds=N</code> (up to %d) sets how long to sample, or asks"
                " for the change over that time. <code>hz=N</code> (up to %d) sets the rate.\n",
                link_base, link_base, HTTP_MAX_SECONDS, HTTP_MAX_HZ);
}

int http_page_cmdline(struct buffer *out, struct error *error) {
  char *text = (char *)buffer_reserve(out, MAX_CMDLINE_BYTES);
  if (text == NULL)
    return error_no_memory(error);
  const ssize_t size =
      file_read_small(AT_FDCWD, "/proc/thread-self/cmdline", text, MAX_CMDLINE_BYTES);
  if (size < 0)
    return error_system(error, (int)-size, "cannot read the command line from /proc");
  out->size += (size_t)size - (size > 0 && text[size - 1] == '\0');
  return 0;
}

static int address_add(struct stack_table *table, uint64_t address) {
  const struct module *module = module_find(address);
  const int64_t one = 1;
  if (module == NULL || !module_is_current(module))
    return 0;
  const uint64_t frame = address | (uint64_t)module->id << FRAME_MODULE_SHIFT;
  return stack_table_add(table, &(struct walked_stack){&frame, 1, false}, 0, &one);
}

struct lookup {
  const struct buffer *list; /* it has been checked */
  struct profile *profile;
  bool is_done;
};

/* On the collector. */
static void addresses_name(void *argument) {
  struct lookup *lookup = argument;
  const char *at = (const char *)lookup->list->data;
  const char *end = at + lookup->list->size;
  struct stack_table table = {.profile = lookup->profile = profile_create(),
                              .modules = names_own_modules()};
  int result = table.profile != NULL ? profile_add_type(table.profile, "asked", "count") : -ENOMEM;
  for (uint64_t address; result >= 0 && http_request_next_address(&at, end, &address) > 0;)
    result = address_add(&table, address);
  stack_table_free(&table);
  lookup->is_done = result >= 0 && names_give(lookup->profile, &(size_t){0}, NULL) == 0;
}

static int addresses_check(const struct buffer *list, struct error *error) {
  const char *at = (const char *)list->data;
  const char *end = at + list->size;
  uint64_t address;
  int result = 1;
  for (int count = 0; count <= HTTP_MAX_ADDRESSES && result > 0; count++)
    result = http_request_next_address(&at, end, &address);
  if (result != 0)
    return error_set(error, EINVAL, "send up to %d addresses in the form 0x1a2b+0x3c4d",
                     HTTP_MAX_ADDRESSES);
  return 0;
}

static void location_write(const struct profile *profile, const struct location *location,
                           struct buffer *out) {
  if (location->mapping == PROFILE_NO_MAPPING || location->line_count == 0)
    return;
  const struct line *line = &profile->lines.items[location->first_line + location->line_count - 1];
  buffer_printf(out, "0x%" PRIx64 " ", location->address);
  utf8_append_harmless(out, profile_string(profile, profile->functions.items[line->function].name));
  buffer_putc(out, '\n');
}

int http_page_symbols(const struct buffer *list, struct buffer *out, struct error *error) {
  buffer_puts(out, "num_symbols: 1\n"); /* to pprof, any number but 0 says that there are some */
  if (list->size == 0)
    return 0;
  const int result = addresses_check(list, error) ?: profiler_hold(error);
  if (result < 0)
    return result;
  struct lookup lookup = {.list = list};
  collector_call(addresses_name, &lookup);
  profiler_release();
  for (size_t i = 0; lookup.is_done && i < lookup.profile->locations.count; i++)
    location_write(lookup.profile, &lookup.profile->locations.items[i], out);
  profile_free(lookup.profile);
  return lookup.is_done ? 0 : error_no_memory(error);
}
