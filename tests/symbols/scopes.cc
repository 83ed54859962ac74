// Never run: functions that share their last name, nearly all inlined and private to this file.
#define INLINED __attribute__((always_inline))
static volatile long sink;

namespace {
struct Parser {
  INLINED void run() { sink = 1; }
};
struct Writer {
  void run();
};
inline INLINED void Writer::run() { sink = 2; }
template <typename T> struct Box {
  INLINED void run() { sink = sizeof(T); }
};
} // namespace

namespace shop {
static inline INLINED void run() { sink = 3; }
static inline INLINED void step(int n) { sink = n; }
static inline INLINED void step(char c) { sink = c + 1; }
extern "C" inline INLINED void plain() { sink = 4; }

__attribute__((noinline)) void scale(int n) { sink = n * 5L; }
__attribute__((noinline)) void scale(double x) { sink = static_cast<long>(x); }

__attribute__((noinline)) void sell(int n) {
  struct Local {
    INLINED void run() { sink = 6; }
  };
  const auto first = [n]() INLINED { sink = n + 7; };
  const auto second = [n]() INLINED { sink = n + 8; };
  Local().run();
  first();
  second();
}
} // namespace shop

int main(int argc, char ** /*argv*/) {
  Parser().run();
  Writer().run();
  Box<char>().run();
  Box<int>().run();
  shop::run();
  shop::step(argc);
  shop::step(static_cast<char>(argc));
  shop::plain();
  shop::scale(argc);
  shop::scale(argc * 0.5);
  shop::sell(argc);
}
