/* CPUPROFILE_HTTP: the first process of a tree serves, through any exec, and its children do not.
 */
#ifndef CPUPROF_PRELOAD_HTTP_ENDPOINT_H
#define CPUPROF_PRELOAD_HTTP_ENDPOINT_H

#include "process/ending.h"

extern const struct lifetime_task http_endpoint_task;

#endif
