// For hosts that need to be root.
#ifndef ROOT_H
#define ROOT_H

#include "host.h"

enum { NOBODY = 65534 };

static inline void skip_unless(int permitted) {
  if (!permitted)
    skip_host("it needs root");
}

#endif
