/* Reads a point in time, or a length of time, as people write it. */
#include "cli/command.h"

#include "base/array.h"
#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

#define MOMENT_MAX_S 9e9 /* whose nanoseconds fit in 63 bits */
#define LENGTH_MAX_S 1e9

static bool take_number(const char **text, double *number) {
  const size_t length = strspn(*text, "0123456789.");
  char *end;
  *number = strtod(*text, &end);
  const bool is_plain = length > 0 && end == *text + length;
  *text = end;
  return is_plain;
}

static bool parse_unix(const char *text, double *seconds) {
  text += *text == '@';
  return take_number(&text, seconds) && *text == '\0';
}

/* Takes "10m" or "1h30m", up to the end or a space. */
static bool take_length(const char **text, double *seconds) {
  static const char units[] = "smhdw";
  static const double unit_s[] = {1, 60, 3600, 86400, 604800};
  *seconds = 0;
  do {
    double number;
    const char *unit = take_number(text, &number) && **text != '\0' ? strchr(units, **text) : NULL;
    if (unit == NULL)
      return false;
    const bool is_milli = strncmp(*text, "ms", 2) == 0;
    *seconds += is_milli ? number / 1000 : number * unit_s[unit - units];
    *text += 1 + is_milli;
  } while (**text != '\0' && **text != ' ');
  return true;
}

/* "10m" or "2d ago". */
static bool parse_ago(const char *text, double *seconds) {
  double length = 0;
  const bool is_valid = strcmp(text, "now") == 0 || (take_length(&text, &length) &&
                                                     (*text == '\0' || strcmp(text, " ago") == 0));
  *seconds = (double)clock_read_ns(CLOCK_REALTIME) / 1e9 - length;
  return is_valid;
}

static bool parse_calendar_as(const char *text, const char *format, double *seconds) {
  const time_t now = time(NULL);
  struct tm parts;
  if (localtime_r(&now, &parts) == NULL)
    return false;
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  const char *rest = strptime(text, format, &parts);
  if (rest == NULL)
    return false;
  const bool has_zone = *rest != '\0';
  if (has_zone && ((rest = strptime(rest, "%z", &parts)) == NULL || *rest != '\0'))
    return false;
  const int day = parts.tm_mday;
  const long offset_s = parts.tm_gmtoff;
  parts.tm_isdst = -1;
  *seconds = (double)(has_zone ? timegm(&parts) - offset_s : mktime(&parts));
  return parts.tm_mday == day; /* mktime turns 30 February into March */
}

static bool parse_calendar(const char *text, double *seconds) {
  static const char *const formats[] = {
      "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M",
      "%Y-%m-%d",          "%H:%M:%S",          "%H:%M"};
  for (size_t i = 0; i < COUNT_OF(formats); i++)
    if (parse_calendar_as(text, formats[i], seconds))
      return true;
  return false;
}

int option_seconds(const struct arguments *arguments, const char *name, bool may_be_zero,
                   int64_t *ns) {
  const char *text = option_value(arguments, name), *plain = text, *with_units = text;
  double seconds = 0;
  if (text == NULL)
    return STATUS_OK;
  if (!((take_number(&plain, &seconds) && *plain == '\0') ||
        (take_length(&with_units, &seconds) && *with_units == '\0')) ||
      seconds > LENGTH_MAX_S || (seconds < 1e-3 && !may_be_zero))
    return command_usage_error(
        arguments, "--%s takes a number of seconds%s, or a time such as 500ms or 2m, not '%s'",
        name, may_be_zero ? "" : " above 0", text);
  *ns = (int64_t)(seconds * 1e9);
  return STATUS_OK;
}

int option_moment(const struct arguments *arguments, const char *name, int64_t *ns) {
  const char *text = option_value(arguments, name);
  double seconds = 0;
  if (text == NULL)
    return STATUS_OK;
  if (!(parse_unix(text, &seconds) || parse_ago(text, &seconds) ||
        parse_calendar(text, &seconds)) ||
      seconds > MOMENT_MAX_S)
    return command_usage_error(arguments,
                               "--%s takes a time such as 10m (ago), 14:30, 2024-01-31, "
                               "2024-01-31T14:30:00Z or Unix seconds, not '%s'",
                               name, text);
  *ns = seconds > 0 ? (int64_t)(seconds * 1e9) : 0;
  return STATUS_OK;
}
