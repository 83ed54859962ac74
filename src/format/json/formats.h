/* The readers of parsed JSON documents. Their errors give the place as a path in the document. */
#ifndef CPUPROF_FORMAT_JSON_FORMATS_H
#define CPUPROF_FORMAT_JSON_FORMATS_H

#include "format/reader.h"

#include <jansson.h>

/* It may be called again for each further profile of a trace. */
int cpuprofile_read(struct reader *reader, const json_t *document, uint32_t label_set, int32_t tid);
int trace_read(struct reader *reader, const json_t *events);
int speedscope_read(struct reader *reader, const json_t *document);
int firefox_read(struct reader *reader, const json_t *document);

/* Makes the key sampleWeight, which our own writers add, the period of the default type. */
void document_read_sample_weight(struct profile *profile, const json_t *object);

/* The object's key "tid", or 0 if that is no thread's id. */
int32_t document_tid(const json_t *object);

/* Without rounding an integer to a double. 0 for what is not a number. */
long double document_number(const json_t *number);

/* The location of a frame. Either string may be missing, and a line out of range is unknown. */
int document_add_frame(struct reader *reader, const json_t *name, const json_t *file, double line);

/* False unless it is a whole number, which may be written as 3.0. */
bool document_integer(const json_t *number, int64_t *out);

/* Rounds to the nearest. False if the result does not fit. */
bool document_round(long double number, int64_t *out);

#endif
