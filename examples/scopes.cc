// Profiles a scope, labels and times its phases, and reads the result in memory.
//
//   c++ scopes.cc $(pkg-config --cflags --libs cpuprof) && ./a.out
#include <cpuprof/cpuprof.hpp>

#include <cstdio>
#include <cstring>
#include <ctime>

static void run_phase(const char *name) {
  const cpuprof::scoped_label label("phase", name);
  const cpuprof::scoped_span span(name);
  const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 8;
  while (std::clock() < end)
    for (volatile int i = 0; i < 100000; i = i + 1) {
    }
}

static void print_phase(const cpuprof::profile &profile, const char *name) {
  long long weight_ns = 0;
  for (size_t i = 0; i < profile.stack_count(); i++) {
    const cpuprof_stack *stack = profile.stack(i);
    for (size_t j = 0; stack != nullptr && j < stack->label_count; j++)
      if (std::strcmp(stack->label_keys[j], "phase") == 0 &&
          std::strcmp(stack->label_values[j], name) == 0)
        weight_ns += stack->weight;
  }
  std::printf("%s: %lld ms\n", name, weight_ns / 1000000);
}

int main() {
  cpuprof_options options = {};
  options.size = sizeof options;
  options.keep_time = 1;
  cpuprof::scoped_profile running("request", nullptr, &options);
  run_phase("parse");
  run_phase("render");
  const cpuprof::profile profile = running.stop();
  if (!profile) {
    (void)std::fprintf(stderr, "%s\n", cpuprof_last_error());
    return 1;
  }
  print_phase(profile, "parse");
  print_phase(profile, "render");
  for (size_t i = 0; i < profile.span_count(); i++)
    if (const cpuprof_span *span = profile.span(i))
      std::printf("%s took %lld ms\n", span->name,
                  static_cast<long long>(span->end_ns - span->begin_ns) / 1000000);
}
