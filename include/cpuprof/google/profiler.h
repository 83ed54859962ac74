/* The name by which older programs include gperftools/profiler.h. */
#include "../gperftools/profiler.h"
