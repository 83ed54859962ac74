/* A user's text inside a page or a picture, where it must stay text. Bytes that are not UTF-8
 * become U+FFFD. Characters that control, break a line or override direction become '?'. */
#ifndef CPUPROF_REPORT_FLAME_TEXT_H
#define CPUPROF_REPORT_FLAME_TEXT_H

#include "base/buffer.h"

/* A quoted JSON string without '<', so that it cannot end a script element or open a comment. */
void flame_text_json(struct buffer *out, const char *text);

/* The content of an XML element. Text wider than `columns` is cut, and ends in an ellipsis. */
void flame_text_xml(struct buffer *out, const char *text, size_t columns);

/* The same for a function's name. One with scopes, as in C++, loses those before its method. */
void flame_text_xml_name(struct buffer *out, const char *name, size_t columns);

#endif
