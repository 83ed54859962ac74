/* An address's symbol as text, and naming a profile later. */
#include "base/utf8.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "process/settings.h"
#include "report/frame.h"
#include "symbol/lines.h"

#include <errno.h>
#include <inttypes.h>

static int location_find(const struct profile *data, uint64_t address) {
  int index = -ENOENT;
  for (uint32_t mapping = 0; index < 0 && mapping < data->mappings.count; mapping++)
    index = profile_find_location(data, mapping, address);
  return index >= 0 ? index : profile_find_location(data, PROFILE_NO_MAPPING, address);
}

static void append_position(const struct profile *data, const struct line *line,
                            struct buffer *out) {
  const string_id file = data->functions.items[line->function].file;
  if (file == 0)
    return;
  buffer_puts(out, " at ");
  utf8_append_harmless(out, profile_string(data, file));
  if (line->line != 0)
    buffer_printf(out, ":%" PRIu32, line->line);
}

static void append_symbol(const struct profile *data, const struct location *location,
                          struct buffer *out) {
  struct buffer made = {0};
  for (uint32_t i = 0; i == 0 || i < location->line_count; i++) {
    if (i > 0)
      buffer_putc(out, '\n');
    utf8_append_harmless(out, frame_name(data, location, i, &made) ?: "");
    if (i < location->line_count)
      append_position(data, &data->lines.items[location->first_line + i], out);
  }
  buffer_putc(out, '\0');
  out->failed |= made.failed;
  buffer_free(&made);
}

static int symbol_copy(const struct profile *data, uint64_t address, char *text, size_t size,
                       size_t *needed, struct error *error) {
  const int index = location_find(data, address);
  if (index < 0)
    return error_set(error, ENOENT, "the address 0x%" PRIx64 " is in none of the profile's stacks",
                     address);
  struct buffer whole = {0};
  append_symbol(data, &data->locations.items[index], &whole);
  const int result = call_give_text(&whole, "symbol", text, size, needed, error);
  buffer_free(&whole);
  return result;
}

EXPORT int cpuprof_profile_symbol(const cpuprof_profile *profile, uint64_t address, char *text,
                                  size_t size, size_t *needed) {
  if (profile == NULL || (text == NULL && size > 0))
    return call_refuse(EINVAL, "cpuprof_profile_symbol needs a profile and a buffer, not NULL");
  struct call call;
  call_begin(&call);
  return call_end(&call, symbol_copy(profile->data, address, text, size, needed, &call.error));
}

EXPORT int cpuprof_profile_symbolize(const cpuprof_profile *profile, const char *debug_dirs,
                                     cpuprof_profile **out) {
  if (profile == NULL || out == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_symbolize needs a profile and `out`, not NULL");
  struct call call;
  cpuprof_profile *handle;
  handle_begin(&call, out, &handle);
  struct buffer folders = {0};
  const char *at_load = settings.debug_folders;
  buffer_printf(&folders, "%s%s%s", debug_dirs ?: "",
                debug_dirs != NULL && at_load != NULL ? ":" : "", at_load ?: "");
  buffer_putc(&folders, '\0');
  if (handle != NULL)
    handle->data = profile_copy(profile->data);
  const int result =
      handle != NULL && handle->data != NULL && !folders.failed
          ? lines_symbolize(handle->data, (const char *)folders.data, NULL, &call.error)
          : error_no_memory(&call.error);
  buffer_free(&folders);
  return handle_end(&call, result, handle, out);
}
