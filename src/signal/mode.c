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

/* The clocks cost two system calls, so they are read only for this many samples after a sign of the
 * kernel. */
enum { WATCHED_SAMPLES = 8 };

bool mode_is_kernel(struct mode_account *account, const ucontext_t *context, int64_t weight_ns) {
  const bool has_sign = may_have_left_kernel(context);
  if (!has_sign && account->watched == 0)
    return false;
  account->watched = has_sign ? WATCHED_SAMPLES : account->watched - 1;
  const struct weight_ticks now = weight_read_ticks(0), before = account->ticks;
  const int64_t most_ns = MOST_OWED_SAMPLES * weight_ns;
  account->ticks = now;
  account->owed_ns += now.kernel_ns - before.kernel_ns;
  if (account->owed_ns > most_ns || account->owed_ns < -most_ns)
    account->owed_ns = account->owed_ns > 0 ? most_ns : -most_ns;
  const bool is_kernel = now.kernel_ns > before.kernel_ns &&
                         (now.user_ns == before.user_ns || (has_sign && account->owed_ns > 0));
  account->owed_ns -= is_kernel ? weight_ns : 0;
  return is_kernel;
}
