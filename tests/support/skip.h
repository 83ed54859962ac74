/* Skips a cmocka case with a reason, which driver.sh shows. Include it after cmocka.h. */
#ifndef CPUPROF_TESTS_SUPPORT_SKIP_H
#define CPUPROF_TESTS_SUPPORT_SKIP_H

#define SKIP(reason)                                                                               \
  do {                                                                                             \
    print_message("skipped: %s: %s\n", __func__, reason);                                          \
    skip();                                                                                        \
  } while (0)

#endif
