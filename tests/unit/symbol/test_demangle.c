/* The names that are shown for the linker's. */
#include "symbol/demangle.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static struct buffer shown, raw_text;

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

static void glibcs_inner_names_lose_their_prefix(void **state) {
  (void)state;
  assert_string_equal(name_of("__GI_strtol"), "strtol");
}

static void what_is_damaged_stays_raw(void **state) {
  (void)state;
  assert_string_equal(name_of("_ZN4shop9x"), "_ZN4shop9x");
  assert_string_equal(name_of("_RNvC4shopu8caf_dma"), "_RNvC4shopu8caf_dma");
  assert_string_equal(name_of("_RNvC4shopu5a_999"), "shop::a_999");
}

static void rust_names_keep_their_letters(void **state) {
  (void)state;
  assert_string_equal(name_of("_RNvCs1234_4demou9gre_6ka8i"), "demo::größe");
  assert_string_equal(name_of("_RNvNtNtC3cpuu7caf_dmau10wgv71a119e4work"),
                      "cpu::café::日本語::work");
  assert_string_equal(name_of("_RINvC4shopu7caf_dmaTuB2_EKj3_E"), "shop::café::<((), shop), 3>");
  assert_string_equal(name_of("_ZN4demo13gr$uf6$$udf$e17h0123456789abcdefE"), "demo::größe");
}

static void a_signature_has_parameters_but_no_return_type(void **state) {
  (void)state;
  assert_int_equal(demangle_signature("_Z3sumIiET_S0_.cold", &shown), 1);
  assert_string_equal((const char *)shown.data, "sum<int>(int)");
  assert_int_equal(demangle_signature("_ZN4shop5total17h0123456789abcdefE", &shown), 0);
}

/* The result lasts until the next call. */
static const char *repeated(const char *head, const char *part, size_t count, const char *tail) {
  raw_text.size = 0;
  buffer_puts(&raw_text, head);
  for (size_t i = 0; i < count; i++)
    buffer_puts(&raw_text, part);
  buffer_puts(&raw_text, tail);
  return buffer_terminate(&raw_text);
}

static void long_parameters_do_not_stop_demangling(void **state) {
  (void)state;
  assert_string_equal(name_of(repeated("_Z3sum", "i", (size_t)2 * DEMANGLE_RAW_MAX_BYTES, "")),
                      "sum");
}

static void a_long_name_keeps_both_ends_and_stays_distinct(void **state) {
  (void)state;
  static char first[DEMANGLE_SHOWN_MAX_BYTES + 1];
  const char *name = name_of(repeated("_ZN6SolverI", "12TemperatureK", 600, "E5relaxEv"));
  assert_in_range(strlen(name), DEMANGLE_SHOWN_MAX_BYTES - 32, DEMANGLE_SHOWN_MAX_BYTES);
  assert_memory_equal(name, "Solver<TemperatureK, ", strlen("Solver<TemperatureK, "));
  assert_string_equal(strrchr(name, ','), ", TemperatureK>::relax");
  memcpy(first, name, strlen(name) + 1);
  assert_string_not_equal(name_of(repeated("_ZN6SolverI", "12TemperatureK", 601, "E5relaxEv")),
                          first);
  assert_string_equal(strrchr(name_of(repeated("_RINvC1a1b", "C4shop", 2000, "E")), ','),
                      ", shop>");
}

static void *hostile_names_try(void *unused) {
  static const char *const parts[] = {"P",    "1aI", "A_", "F",   "Z",
                                      "DTng", "ng",  "J",  "N1a", "RT_1aIiE"};
  size_t survived = 0;
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    const size_t count = (DEMANGLE_RAW_MAX_BYTES - 32) / strlen(parts[i]);
    survived += demangle_name(repeated("_Z1fI", parts[i], count, "iEv"), &shown) == 0;
    survived += demangle_name(repeated("_Z1fIX", parts[i], count, "Li1EEEv"), &shown) == 0;
    survived += demangle_name(repeated("_RINvC1a1b", parts[i], count, "uE"), &shown) == 0;
  }
  return survived == 3 * COUNT_OF(parts) ? &shown : unused;
}

static void deep_nesting_needs_little_of_the_callers_stack(void **state) {
  (void)state;
  pthread_attr_t attributes;
  pthread_t thread;
  void *result = NULL;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 << 10);
  assert_int_equal(pthread_create(&thread, &attributes, hostile_names_try, NULL), 0);
  pthread_join(thread, &result);
  pthread_attr_destroy(&attributes);
  assert_non_null(result);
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
      cmocka_unit_test(glibcs_inner_names_lose_their_prefix),
      cmocka_unit_test(what_is_damaged_stays_raw),
      cmocka_unit_test(rust_names_keep_their_letters),
      cmocka_unit_test(a_signature_has_parameters_but_no_return_type),
      cmocka_unit_test(a_long_name_keeps_both_ends_and_stays_distinct),
      cmocka_unit_test(deep_nesting_needs_little_of_the_callers_stack),
      cmocka_unit_test(long_parameters_do_not_stop_demangling),
      cmocka_unit_test(a_name_that_doubles_at_each_step_is_cut),
      cmocka_unit_test(a_function_keeps_its_raw_name),
  };
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  buffer_free(&shown);
  buffer_free(&raw_text);
  return failures;
}
