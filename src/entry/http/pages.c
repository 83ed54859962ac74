#include "entry/http/pages.h"

#include "base/file.h"
#include "base/utf8.h"
#include "collect/names.h"
#include "collect/stack_table.h"
#include "entry/http/request.h"
#include "format/legacy/writers.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "report/frame.h"
#include "source/jemalloc/jemalloc.h"
#include "source/source.h"
#include "unwind/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_CMDLINE_BYTES = 128 * 1024, LOOK_SECONDS = 5, FILE_SECONDS = 30 };

bool http_heap_is_jemallocs(bool *is_sampling) {
  struct jemalloc jemalloc;
  if (source_check(KIND_HEAP, NULL) >= 0 || jemalloc_find_profiler(&jemalloc, NULL) != 0)
    return false;
  if (is_sampling != NULL)
    *is_sampling = jemalloc_rate_bytes(&jemalloc) != 0;
  return true;
}

static bool is_off(enum kind kind) {
  bool is_sampling;
  if (kind == KIND_HEAP && http_heap_is_jemallocs(&is_sampling))
    return !is_sampling;
  return sources[kind]->sites != NULL && source_rate(kind) == 0;
}

/* A link that makes the browser wait says for how long, and says so again once it is clicked. */
static void link_write(const struct http_route *row, const char *link_base, const char *before,
                       const char *after, const char *text, int seconds, struct buffer *out) {
  buffer_printf(out, "<td><a href=\"%s%s%s%s", link_base, before, row->name, after);
  if (http_route_is_timed(row))
    buffer_printf(out, "%sseconds=%d\" class=timed>%s (%d s)</a>",
                  before[0] != '\0' || after[0] != '\0' ? "&amp;" : "?", seconds, text, seconds);
  else
    buffer_printf(out, "\">%s</a>", text);
}

void http_page_index(const char *link_base, struct buffer *out) {
  buffer_puts(out, "<!doctype html>\n<html lang=en><meta charset=utf-8><title>cpuprof</title>\n"
                   "<style>:root{color-scheme:light dark;font:16px/1.6 system-ui}"
                   "td,th{padding-right:1.5em;text-align:left}#wait{visibility:hidden}"
                   "table:has(.timed:focus)+#wait{visibility:visible}"
                   "</style>\n<h1>Profiles of this process</h1>\n<table>\n");
  for (const struct http_route *row = http_routes; row->about != NULL; row++) {
    buffer_printf(out, "<tr><th>%s", row->name);
    link_write(row, link_base, "flame?kind=", "", "flame graph", LOOK_SECONDS, out);
    link_write(row, link_base, "", "?debug=1", "text", LOOK_SECONDS, out);
    link_write(row, link_base, "", "", "file", FILE_SECONDS, out);
    buffer_printf(out, "<td>%s%s\n", row->about, is_off(row->kind) ? " (off)" : "");
  }
  buffer_printf(out,
                "</table>\n<p id=wait><b>The answer comes when the sampling is over.</b>\n"
                "<p>Also <a href=\"%scmdline\">cmdline</a> and <a href=\"%ssymbol\">"
                "symbol</a>.\n<p><code>seconds=N</code> (up to %d) sets how long to sample, or asks"
                " for the change over that time. <code>hz=N</code> (up to %d) sets the rate.\n",
                link_base, link_base, HTTP_MAX_SECONDS, HTTP_MAX_HZ);
}

static void frame_comment_write(const struct profile *profile, const struct location *location,
                                uint32_t line, struct buffer *out) {
  struct buffer text = {0};
  buffer_printf(out, "#\t0x%" PRIx64 "\t", location->address);
  utf8_append_harmless(out, frame_name(profile, location, line, &text) ?: "?");
  buffer_free(&text);
  if (line < location->line_count && profile_line(profile, location, line)->line != 0) {
    buffer_putc(out, '\t');
    utf8_append_harmless(out,
                         profile_string(profile, profile_function(profile, location, line)->file));
    buffer_printf(out, ":%" PRIu32, profile_line(profile, location, line)->line);
  }
  buffer_putc(out, '\n');
}

/* Copies one line, and returns what follows it. */
static const char *line_copy(const char *text, struct buffer *out) {
  const char *end = strchr(text, '\n') + 1;
  buffer_append(out, text, (size_t)(end - text));
  return end;
}

/* The plain text has a heading, and then one line for each sample. */
int http_page_heap(const struct profile *profile, struct buffer *out, struct error *error) {
  struct buffer plain = {0};
  const int result = legacy_heap_write(profile, &plain, error);
  const char *text = result == 0 ? buffer_terminate(&plain) : NULL;
  if (text != NULL) {
    text = line_copy(text, out);
    for (size_t sample = 0; sample < profile->samples.count; sample++) {
      text = line_copy(text, out);
      for (uint32_t i = 0; i < profile->samples.items[sample].depth; i++) {
        const struct location *location =
            &profile->locations.items[profile_frames(profile, sample)[i]];
        for (uint32_t line = 0; line == 0 || line < location->line_count; line++)
          frame_comment_write(profile, location, line, out);
      }
    }
    buffer_puts(out, text);
  }
  buffer_free(&plain);
  return result ?: text == NULL ? error_no_memory(error) : 0;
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
