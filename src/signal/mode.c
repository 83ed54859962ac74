#include "signal/mode.h"

#include "signal/safe_read.h"

#if defined(__x86_64__)

enum { MOST_OWED_SAMPLES = 16 };

static bool may_have_left_kernel(const ucontext_t *context) {
  const greg_t *registers = context->uc_mcontext.gregs;
  const greg_t behind = registers[REG_RCX] - registers[REG_RIP]; /* 2 in a call to be restarted */
  if ((behind == 0 || behind == 2) && registers[REG_R11] == registers[REG_EFL])
    return true;
  if ((registers[REG_EFL] & MODE_RESUME_FLAG) == 0)
    return false;
  uint8_t code[] = {0, 0, 0};
  safe_read(code, (uintptr_t)registers[REG_RIP], sizeof code);
  return mode_is_fault(code, (uintptr_t)registers[REG_RSI], (uintptr_t)registers[REG_RDI]);
}

#else

/* Any code may take it here, so it must not wait for long. */
enum { MOST_OWED_SAMPLES = 2 };

static bool may_have_left_kernel(const ucontext_t *context) { return context != NULL; }

#endif

bool mode_is_kernel(struct account *account, const ucontext_t *context, int64_t weight_ns) {
  if (!may_have_left_kernel(context))
    return false;
  const int64_t kernel_ns = weight_kernel_ticks_ns(0);
  int64_t owed_ns = kernel_ns - atomic_load_explicit(&account->kernel_ns, memory_order_relaxed);
  owed_ns = owed_ns < MOST_OWED_SAMPLES * weight_ns ? owed_ns : MOST_OWED_SAMPLES * weight_ns;
  const bool is_kernel = owed_ns > 0;
  atomic_store_explicit(&account->kernel_ns, kernel_ns - owed_ns + (is_kernel ? weight_ns : 0),
                        memory_order_relaxed);
  return is_kernel;
}
