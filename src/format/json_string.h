/* Writes any bytes as a JSON string. */
#ifndef CPUPROF_FORMAT_JSON_STRING_H
#define CPUPROF_FORMAT_JSON_STRING_H

#include "base/buffer.h"

/* Appends `text` in quotes, as valid UTF-8 with control characters escaped. */
void json_string_append(struct buffer *out, const char *text);

#endif
