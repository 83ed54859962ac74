#include "unwind/cfi_space.h"

#include "unwind/cfi_signing.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

/* Exported by every libunwind from 1.1 on, but declared in no header. */
#define dwarf_search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int dwarf_search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                              unw_proc_info_t *info, int need_unwind_info, void *argument);

/* The instructions of the CIE and the FDE that were found last. */
static struct cfi_program programs[2];

/* In libunwind 1.6 to 1.8, the unwind_info of an FDE begins with the bounds of both programs. */
static void note_programs(const unw_word_t *bounds) {
  for (size_t i = 0; i < 2; i++)
    programs[i] = (struct cfi_program){bounds[2 * i], bounds[2 * i + 1], bounds[2 * i]};
}

static unw_word_t without_signing(const struct cfi_space *space, uintptr_t address,
                                  unw_word_t word) {
  for (size_t i = 0; MACHINE_HAS_LR && i < 2; i++)
    word = cfi_signing_hide(&programs[i], space->target, address, word);
  return word;
}

static int find_proc_info(unw_addr_space_t addresses, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *argument) {
  const struct cfi_space *space = argument;
  struct cfi_table table;
  if (!space->target->find_table(ip, &table))
    return -UNW_ENOINFO;
  unw_dyn_info_t search = {.start_ip = ip, .end_ip = ip + 1};
  search.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  search.u.rti.segbase = table.header;
  search.u.rti.table_data = table.entries;
  search.u.rti.table_len = table.count * sizeof(struct cfi_entry) / sizeof(unw_word_t);
  if (MACHINE_HAS_LR)
    memset(programs, 0, sizeof programs);
  const int result =
      dwarf_search_unwind_table(addresses, ip, &search, info, need_unwind_info, argument);
  if (MACHINE_HAS_LR && result >= 0 && need_unwind_info && info->unwind_info != NULL)
    note_programs(info->unwind_info);
  return result;
}

static void put_unwind_info(unw_addr_space_t addresses, unw_proc_info_t *info, void *argument) {
  (void)addresses, (void)info, (void)argument;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind's prototype
static int get_dyn_info_list_addr(unw_addr_space_t addresses, unw_word_t *list, void *argument) {
  (void)addresses, (void)list, (void)argument;
  return -UNW_ENOINFO;
}

static bool read_range(const struct stack_range *range, uintptr_t address, unw_word_t *word) {
  if (!stack_range_holds(range, address))
    return false;
  memcpy(word, (const void *)(address + range->shift), sizeof *word);
  return true;
}

static bool read_unaligned_code(const struct cfi_target *target, uintptr_t address,
                                unw_word_t *word) {
  const uintptr_t skew = address % sizeof *word;
  uintptr_t words[2];
  if (!target->read_code(address - skew, &words[0]) ||
      !target->read_code(address - skew + sizeof *word, &words[1]))
    return false;
  memcpy(word, (const uint8_t *)words + skew, sizeof *word);
  return true;
}

__attribute__((no_sanitize("address"))) static int access_mem(unw_addr_space_t addresses,
                                                              unw_word_t address, unw_word_t *word,
                                                              int write, void *argument) {
  const struct cfi_space *space = argument;
  (void)addresses;
  if (write)
    return -UNW_EINVAL;
  /* libunwind comes here for every byte of CFI. */
  if (LIKELY(address - space->target->stable_low < space->target->stable_size &&
             address % 8 == 0)) {
    *word = without_signing(space, address, *(const unw_word_t *)address);
    return 0;
  }
  if (space->view == NULL && address >= TRIAL_REGISTER(0) / 2) {
    *word = address ^ TRIAL_LOADED;
    return 0;
  }
  if (space->view != NULL && (read_range(&space->view->own, address, word) ||
                              read_range(&space->view->other, address, word)))
    return 0;
  /* On aarch64 libunwind looks at pc for the signal trampoline, and goes astray if it cannot. */
  if (MACHINE_HAS_LR && address % sizeof *word != 0)
    return read_unaligned_code(space->target, address, word) ? 0 : -UNW_EINVAL;
  if (address % sizeof *word != 0 || !space->target->read_code(address, word))
    return -UNW_EINVAL;
  *word = without_signing(space, address, *word);
  return 0;
}

static int access_reg(unw_addr_space_t addresses, unw_regnum_t number, unw_word_t *word, int write,
                      void *argument) {
  const struct cfi_space *space = argument;
  (void)addresses;
  if (write || number < 0 || number >= MACHINE_REGISTERS || (space->known >> number & 1) == 0)
    return -UNW_EBADREG;
  *word = space->registers[number];
  return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind's prototype
static int access_fpreg(unw_addr_space_t addresses, unw_regnum_t number, unw_fpreg_t *value,
                        int write, void *argument) {
  (void)addresses, (void)number, (void)value, (void)write, (void)argument;
  return -UNW_EBADREG;
}

/* Makes libunwind's blocking of signals around each allocation a no-op: only the collector calls
 * libunwind, and it blocks them all. This takes effect only in our own dlmopen namespace. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
__attribute__((visibility("default"))) int sigprocmask(int how, const sigset_t *set,
                                                       sigset_t *before) {
  (void)how, (void)set, (void)before;
  return 0;
}

/* Before 1.8, libunwind tries mincore when it starts, and systemd's usual filter kills the process
 * for that. It only wants to check addresses of a local address space, which we never use. This too
 * takes effect only in a namespace of our own. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
__attribute__((visibility("default"))) int mincore(void *start, size_t size, unsigned char *pages) {
  (void)start, (void)size, (void)pages;
  errno = ENOSYS;
  return -1;
}

static unw_addr_space_t address_space;

/* This allocates, so it runs as a constructor, on the thread that loads the module. */
__attribute__((constructor)) static void create_address_space(void) {
  /* Padded, because unw_accessors_t grew in libunwind 1.8 under the same soname. */
  static struct {
    unw_accessors_t accessors;
    void *later_fields[8];
  } padded = {.accessors = {.find_proc_info = find_proc_info,
                            .put_unwind_info = put_unwind_info,
                            .get_dyn_info_list_addr = get_dyn_info_list_addr,
                            .access_mem = access_mem,
                            .access_reg = access_reg,
                            .access_fpreg = access_fpreg}};
  /* A new address space caches nothing, which suits modules that come and go. */
  address_space = unw_create_addr_space(&padded.accessors, 0);
}

bool cfi_space_cursor(unw_cursor_t *cursor, struct cfi_space *space) {
  return address_space != NULL && unw_init_remote(cursor, address_space, space) == 0;
}
