/* Reads .cpuprofile, Chrome trace, speedscope and Firefox files. It needs jansson, so it is in
 * libjson.la, which only the command links. Pass it as load_options.json, from one thread at a
 * time. */
#ifndef CPUPROF_FORMAT_JSON_READER_H
#define CPUPROF_FORMAT_JSON_READER_H

#include "format/reader.h"

enum { JSON_MAX_TREE_MB = 768 }; /* of the parsed document */

extern const struct reader_format json_reader;

#endif
