#include "profile/kind.h"

#include <stddef.h>

const struct kind_names kind_names[KIND_COUNT] = {
    [KIND_HEAP] = {"heap", "CPUPROFILE_HEAP", "CPUPROFILE_HEAP_RATE"},
    [KIND_BLOCK] = {"block", "CPUPROFILE_BLOCK", "CPUPROFILE_BLOCK_RATE"},
    [KIND_THREADCREATE] = {"threadcreate", "CPUPROFILE_THREADCREATE", NULL},
    [KIND_THREADS] = {"threads", NULL, NULL},
    [KIND_JEMALLOC] = {"jemalloc", NULL, NULL},
    [KIND_HOLDERS] = {"holders", "CPUPROFILE_HOLDERS", "CPUPROFILE_HOLDERS_RATE"},
    [KIND_CPU] = {"cpu", "CPUPROFILE_CPU", "CPUPROFILE_FREQUENCY"},
    [KIND_WALL] = {"wall", NULL, NULL},
};
