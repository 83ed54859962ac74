/* The names that are shown for the linker's. */
#include "symbol/demangle.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static struct buffer shown;

static const char *name_of(const char *raw) {
  assert_int_equal(demangle_name(raw, &shown), 0);
  return (const char *)shown.data;
}

static void cxx_names_lose_parameters_and_return_type(void **state) {
  (void)state;
  assert_string_equal(name_of("_ZNK4shop4Cart5totalEi"), "shop::Cart::total");
  assert_string_equal(name_of("_Z3sumIiET_S0_"), "sum<int>");
  assert_string_equal(name_of("_Znwm@plt"), "operator new@plt");
}

static void rust_names_lose_their_hash(void **state) {
  (void)state;
  assert_string_equal(name_of("_ZN4shop5total17h0123456789abcdefE.llvm.42"), "shop::total");
  assert_string_equal(name_of("_RNvCs1234_4shop9write_u32"), "shop::write_u32");
}

static void clones_have_the_name_of_their_original(void **state) {
  (void)state;
  assert_string_equal(name_of("sum.constprop.0.isra.0"), "sum");
  assert_string_equal(name_of("sum.lto_priv.1"), "sum");
  assert_string_equal(name_of("_Z3sumi.part.0.cold"), "sum");
  assert_string_equal(name_of("main.partition"), "main.partition");
}

static void what_is_damaged_or_would_need_malloc_stays_raw(void **state) {
  (void)state;
  assert_string_equal(name_of("_ZN4shop9x"), "_ZN4shop9x");
  assert_string_equal(name_of("_RNvC4shopu7caf_dma"), "_RNvC4shopu7caf_dma");
}

static void long_parameters_do_not_stop_demangling(void **state) {
  (void)state;
  char raw[2 * DEMANGLE_RUST_MAX_BYTES] = "_Z3sum";
  memset(raw + strlen(raw), 'i', DEMANGLE_RUST_MAX_BYTES);
  assert_string_equal(name_of(raw), "sum");
}

static void a_name_that_doubles_at_each_step_is_cut(void **state) {
  (void)state;
  char raw[512] = "_Z1fI1pIiiE";
  for (const char *last = "123456789ABCDEFG"; *last != '\0'; last++)
    snprintf(raw + strlen(raw), sizeof raw - strlen(raw), "S0_IS%c_S%c_E", *last, *last);
  snprintf(raw + strlen(raw), sizeof raw - strlen(raw), "Evv");
  assert_int_equal(strlen(name_of(raw)), DEMANGLE_SHOWN_MAX_BYTES + strlen("..."));
}

static void a_function_keeps_its_raw_name(void **state) {
  (void)state;
  struct profile *profile = profile_create();
  struct buffer scratch = {0};
  assert_int_equal(demangle_add_function(profile, "_Z3sumi.cold", "sum.cc", 7, &scratch), 0);
  buffer_free(&scratch);
  const struct function *function = profile->functions.items;
  assert_string_equal(profile_string(profile, function->name), "sum");
  assert_string_equal(profile_string(profile, function->system_name), "_Z3sumi.cold");
  assert_string_equal(profile_string(profile, function->file), "sum.cc");
  profile_free(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cxx_names_lose_parameters_and_return_type),
      cmocka_unit_test(rust_names_lose_their_hash),
      cmocka_unit_test(clones_have_the_name_of_their_original),
      cmocka_unit_test(what_is_damaged_or_would_need_malloc_stays_raw),
      cmocka_unit_test(long_parameters_do_not_stop_demangling),
      cmocka_unit_test(a_name_that_doubles_at_each_step_is_cut),
      cmocka_unit_test(a_function_keeps_its_raw_name),
  };
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  buffer_free(&shown);
  return failures;
}
