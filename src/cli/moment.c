/* Reads a point in time, or a length of time, as people write it. */
#include "cli/command.h"

#include "base/array.h"
#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

/* Seconds are long doubles, since a double could not hold the nanoseconds of a date. */
#define MOMENT_MAX_S 9e9L /* whose nanoseconds fit in 63 bits */
#define LENGTH_MAX_S 1e9L

static bool take_number(const char **text, long double *number) {
  const size_t length = strspn(*text, "0123456789.");
  char *end;
  *number = strtold(*text, &end);
  const bool is_plain = length > 0 && end == *text + length;
  *text = end;
  return is_plain;
}

static bool parse_unix(const char *text, long double *seconds) {
  text += *text == '@';
  return take_number(&text, seconds) && *text == '\0';
}

/* Takes "10m" or "1h30m", up to the end or a space. */
static bool take_length(const char **text, long double *seconds) {
  static const char units[] = "usmhdw";
  static const long double unit_s[] = {1e-6L, 1, 60, 3600, 86400, 604800};
  *seconds = 0;
  do {
    long double number;
    const char *unit = take_number(text, &number) && **text != '\0' ? strchr(units, **text) : NULL;
    if (unit == NULL)
      return false;
    const bool is_small = strncmp(*text, "ms", 2) == 0 || *unit == 'u';
    if (*unit == 'u' && (*text)[1] != 's')
      return false;
    *seconds += number * (is_small && *unit == 'm' ? 1e-3L : unit_s[unit - units]);
    *text += 1 + is_small;
  } while (**text != '\0' && **text != ' ');
  return true;
}

/* "10m" or "2d ago". */
static bool parse_ago(const char *text, long double *seconds) {
  long double length = 0;
  const bool is_valid = strcmp(text, "now") == 0 || (take_length(&text, &length) &&
                                                     (*text == '\0' || strcmp(text, " ago") == 0));
  *seconds = (long double)clock_read_ns(CLOCK_REALTIME) / 1e9L - length;
  return is_valid;
}

static bool parse_calendar_as(const char *text, const char *format, long double *seconds) {
  const time_t now = time(NULL);
  struct tm parts;
  if (localtime_r(&now, &parts) == NULL)
    return false;
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  const char *rest = strptime(text, format, &parts);
  if (rest == NULL)
    return false;
  long double fraction = 0;
  if (*rest == '.' && (strstr(format, "%S") == NULL || !take_number(&rest, &fraction)))
    return false;
  const bool has_zone = *rest != '\0';
  if (has_zone && ((rest = strptime(rest, "%z", &parts)) == NULL || *rest != '\0'))
    return false;
  const int day = parts.tm_mday;
  const long offset_s = parts.tm_gmtoff;
  parts.tm_isdst = -1;
  *seconds = fraction + (long double)(has_zone ? timegm(&parts) - offset_s : mktime(&parts));
  return parts.tm_mday == day; /* mktime turns 30 February into March */
}

static bool parse_calendar(const char *text, long double *seconds) {
  static const char *const formats[] = {
      "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M",
      "%Y-%m-%d",          "%H:%M:%S",          "%H:%M"};
  for (size_t i = 0; i < COUNT_OF(formats); i++)
    if (parse_calendar_as(text, formats[i], seconds))
      return true;
  return false;
}

/* Seconds, or numbers with units. */
static bool parse_length(const char *text, long double *seconds) {
  const char *plain = text;
  return ((take_number(&plain, seconds) && *plain == '\0') ||
          (take_length(&text, seconds) && *text == '\0')) &&
         *seconds <= LENGTH_MAX_S;
}

static int64_t ns_of(long double seconds) {
  return seconds > 0 ? (int64_t)(seconds * 1e9L + 0.5L) : 0;
}

int option_seconds(const struct arguments *arguments, const char *name, bool may_be_zero,
                   int64_t *ns) {
  const char *text = option_value(arguments, name);
  long double seconds = 0;
  if (text == NULL)
    return STATUS_OK;
  if (!parse_length(text, &seconds) || (ns_of(seconds) < NS_PER_MS && !may_be_zero))
    return command_usage_error(
        arguments, "--%s takes a number of seconds%s, or a time such as 500ms or 2m, not '%s'",
        name, may_be_zero ? "" : " above 0", text);
  *ns = ns_of(seconds);
  return STATUS_OK;
}

int option_moment(const struct arguments *arguments, const char *name, struct moment *moment) {
  const char *text = option_value(arguments, name);
  long double seconds = 0;
  if (text == NULL)
    return STATUS_OK;
  const bool is_offset = text[0] == '+';
  if (!(is_offset ? parse_length(text + 1, &seconds)
                  : parse_unix(text, &seconds) || parse_ago(text, &seconds) ||
                        parse_calendar(text, &seconds)) ||
      seconds > MOMENT_MAX_S)
    return command_usage_error(
        arguments,
        "--%s takes a time such as +1.5s (from the start), 10m (ago), 14:30, "
        "2024-01-31, 2024-01-31T14:30:00Z or Unix seconds, not '%s'",
        name, text);
  *moment = (struct moment){ns_of(seconds), is_offset};
  return STATUS_OK;
}
