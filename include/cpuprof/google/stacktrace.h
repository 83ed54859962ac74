/* The name by which older programs include gperftools/stacktrace.h. */
#include "../gperftools/stacktrace.h"
