/* Short names keep what a reader looks for, and never merge two functions. */
#include "report/short_names.h"
#include "support/random.h"
#include "support/unit.h"

#include <string.h>

static void assert_short(const char *name, const char *expected) {
  struct buffer text = {0};
  short_name_write(name, 0, &text);
  assert_string_equal(buffer_terminate(&text), expected ?: name);
  buffer_free(&text);
}

TEST(arguments_and_parameters_go_and_the_method_stays) {
  assert_short(
      "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long> > >::push_back",
      "std::vector<...>::push_back");
  assert_short("ns::find<Key, Value>(Key const&, bool (*)(int)) const", "ns::find<...>(...) const");
  assert_short("(anonymous namespace)::Parser<Token>::run",
               "(anonymous namespace)::Parser<...>::run");
  assert_short("main::{lambda(long, long)#1}::operator()", "main::{lambda(...)#1}::operator()");
  assert_short("std::operator<< <std::char_traits<char> >", "std::operator<< <...>");
  assert_short("Box<Thing>::operator->(unsigned long)", "Box<...>::operator->(...)");
  assert_short("Less<Thing>::operator()(Thing const&)", "Less<...>::operator()(...)");
  assert_short("pick<(1)>(2), &Thing::operator> >::value",
               "pick<(1)>(2), &Thing::operator> >::value");
  assert_short("Table<((4)>(2)), Thing>::get", "Table<...>::get");
  assert_short("core::ptr::drop_in_place<alloc::vec::Vec<u8>>", "core::ptr::drop_in_place<...>");
  assert_short("<alloc::vec::Vec<T, A> as core::ops::Drop>::drop",
               "<alloc::vec::Vec<...> as core::ops::Drop>::drop");
  assert_short("app::run::<fn(u32) -> u32, String>::{closure#0}", "app::run::<...>::{closure#0}");
}

TEST(other_brackets_are_part_of_the_name) {
  static const char *const names[] = {"core::str::<impl str>::find",
                                      "main.(*Server).Handle",
                                      "<module>",
                                      "outer.<locals>.inner",
                                      "java.lang.String::<init>",
                                      "scale (line 12)",
                                      "Thing::operator<",
                                      "Thing::operator<=>",
                                      "max<int>",
                                      "cut<std::vector<long...",
                                      "cooperator_of",
                                      "[unknown]"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    assert_short(names[i], NULL);
}

static const char *name_of(const struct profile *profile, size_t function) {
  return profile_string(profile, profile->functions.items[function].name);
}

TEST(functions_that_would_share_a_name_get_more_of_it_also_across_two_profiles) {
  struct profile *one = profile_create(), *two = profile_create();
  profile_add_named_location(one, "sort<Point, less<Point> >::run");
  profile_add_named_location(one, "hash<Point>");
  profile_add_named_location(two, "sort<Line, less<Line> >::run");
  assert_int_equal(short_names_apply(one, two), 0);
  assert_string_equal(name_of(one, 0), "sort<Point, less<...> >::run");
  assert_string_equal(name_of(one, 1), "hash<...>");
  assert_string_equal(profile_string(one, one->functions.items[1].full_name), "hash<Point>");
  assert_string_equal(name_of(two, 0), "sort<Line, less<...> >::run");
  profile_free(one);
  profile_free(two);
}

TEST(a_small_list_does_not_cost_its_siblings_theirs) {
  static const char *const names[] = {
      "scale(int)",        "scale(double)",      "get()",
      "get(Thing const&)", "Set<Box<int> >::at", "Set<Box<Thing> >::at"};
  struct profile *profile = profile_create();
  for (size_t i = 0; i < COUNT_OF(names); i++)
    profile_add_named_location(profile, names[i]);
  assert_int_equal(short_names_apply(profile, NULL), 0);
  for (size_t i = 0; i < COUNT_OF(names); i++)
    assert_string_equal(name_of(profile, i), names[i]);
  profile_free(profile);
}

TEST(no_two_of_many_random_names_merge) {
  static const char *const parts[] = {
      "a",        "b",   "<",  ">",
      "(",        ")",   "::", "...",
      "operator", " #1", "->", "a_long_name_that_soon_makes_the_whole_too_long_to_show"};
  struct random random = random_seeded(1);
  struct profile *profile = profile_create(), *seen = profile_create();
  for (int i = 0; i < 20000; i++) {
    struct buffer name = {0};
    buffer_puts(&name, "f<");
    for (uint64_t count = random_below(&random, 14); count > 0; count--)
      buffer_puts(&name, parts[random_below(&random, COUNT_OF(parts))]);
    buffer_puts(&name, ">");
    profile_add_named_location(profile, buffer_terminate(&name));
    buffer_free(&name);
  }
  assert_int_equal(short_names_apply(profile, NULL), 0);
  for (size_t i = 0; i < profile->functions.count; i++)
    assert_int_equal(profile_add_string(seen, name_of(profile, i)), i + 1);
  profile_free(profile);
  profile_free(seen);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(arguments_and_parameters_go_and_the_method_stays),
      cmocka_unit_test(other_brackets_are_part_of_the_name),
      cmocka_unit_test(functions_that_would_share_a_name_get_more_of_it_also_across_two_profiles),
      cmocka_unit_test(a_small_list_does_not_cost_its_siblings_theirs),
      cmocka_unit_test(no_two_of_many_random_names_merge),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
