#include "entry/http/pages.h"

#include "api/probes.h"
#include "base/file.h"
#include "collect/stack_table.h"
#include "entry/http/request.h"
#include "unwind/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

enum { MAX_CMDLINE_BYTES = 128 * 1024 };

static const struct index_row {
  const char *name, *about;
  enum probe_kind probe; /* PROBE_KINDS if it needs none */
  bool is_timed;
} index_rows[] = {
    {"profile", "where CPU time goes", PROBE_KINDS, true},
    {"wall", "where every thread is, running or waiting", PROBE_KINDS, true},
    {"heap", "memory in use", PROBE_HEAP, false},
    {"allocs", "all allocations so far", PROBE_HEAP, false},
    {"block", "time spent blocked", PROBE_BLOCK, false},
    {"mutex", "time spent waiting for locks", PROBE_BLOCK, false},
    {"threadcreate", "where threads were started", PROBE_THREADCREATE, false},
    {"threads", "every thread's stack now; also named goroutine", PROBE_KINDS, false},
};

void http_page_index(const char *link_base, struct buffer *out) {
  buffer_puts(out, "<!doctype html>\n<html lang=en><meta charset=utf-8><title>cpuprof</title>\n"
                   "<style>:root{color-scheme:light dark;font:16px/1.6 system-ui}"
                   "td{padding-right:1.5em}</style>\n<h1>Profiles of this process</h1>\n<table>\n");
  for (const struct index_row *row = index_rows; row < index_rows + COUNT_OF(index_rows); row++) {
    const char *timing = row->is_timed ? "&amp;seconds=5" : "";
    const bool is_off = row->probe != PROBE_KINDS && probes_rate(row->probe) == 0;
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
  const uint64_t frame = address | (uint64_t)module->code.id << FRAME_MODULE_SHIFT;
  return stack_table_add(table, &(struct walked_stack){&frame, 1, false}, 0, &one);
}

/* On the collector, for a list that has been checked. */
static int addresses_locate(void *argument, struct profile **out, struct error *error) {
  const struct buffer *list = argument;
  const char *at = (const char *)list->data;
  const char *end = at + list->size;
  struct stack_table table = {.profile = profile_create()};
  int result = table.profile != NULL ? profile_add_type(table.profile, "asked", "count") : -ENOMEM;
  for (uint64_t address; result >= 0 && http_request_next_address(&at, end, &address) > 0;)
    result = address_add(&table, address);
  *out = table.profile;
  stack_table_free(&table);
  return result < 0 ? error_no_memory(error) : 0;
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
  for (const char *c = profile_string(profile, profile->functions.items[line->function].name);
       *c != '\0'; c++)
    buffer_putc(out, (char)((unsigned char)*c < ' ' ? '?' : *c));
  buffer_putc(out, '\n');
}

int http_page_symbols(const struct buffer *list, struct buffer *out, struct error *error) {
  struct recording_draft draft = {NULL, NULL};
  buffer_puts(out, "num_symbols: 1\n"); /* to pprof, any number but 0 says that there are some */
  if (list->size == 0)
    return 0;
  int result = addresses_check(list, error);
  if (result == 0)
    result = recording_make(addresses_locate, (void *)list, &draft, error);
  if (result < 0)
    return result;
  struct profile *profile = recording_finish_by(&draft, 0);
  for (size_t i = 0; i < profile->locations.count; i++)
    location_write(profile, &profile->locations.items[i], out);
  profile_free(profile);
  return 0;
}
