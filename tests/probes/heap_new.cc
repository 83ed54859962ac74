// Uses every operator new and delete. With REPLACED it defines the basic pair itself. It is also
// built as a plugin, for a host that has no C++ runtime.
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <new>

// Some compilers declare the sized forms only on request.
#ifndef __cpp_sized_deallocation
void operator delete(void *block, std::size_t size) noexcept;
void operator delete[](void *block, std::size_t size) noexcept;
void operator delete(void *block, std::size_t size, std::align_val_t align) noexcept;
void operator delete[](void *block, std::size_t size, std::align_val_t align) noexcept;
#endif

static void *kept[8];
static int handler_calls;
static volatile std::size_t too_much = SIZE_MAX / 4;
static const std::align_val_t wide{256};

#ifdef REPLACED
static int own_news, own_deletes;
void *operator new(std::size_t size) {
  own_news++;
  return std::malloc(size);
}
void operator delete(void *block) noexcept {
  own_deletes++;
  std::free(block);
}
#endif

extern "C" void site_new() {
  operator delete(operator new(0));
  operator delete(operator new(10), 10);
  operator delete(operator new(10, std::nothrow), std::nothrow);
  operator delete(operator new(10, wide), wide);
  operator delete(operator new(10, wide), 10, wide);
  operator delete(operator new(10, wide, std::nothrow), wide, std::nothrow);
  operator delete[](operator new[](10));
  operator delete[](operator new[](10), 10);
  operator delete[](operator new[](10, std::nothrow), std::nothrow);
  operator delete[](operator new[](10, wide), wide);
  operator delete[](operator new[](10, wide), 10, wide);
  operator delete[](operator new[](10, wide, std::nothrow), wide, std::nothrow);
  kept[0] = new char[7];
  kept[1] = operator new(3, wide);
  assert(reinterpret_cast<std::uintptr_t>(kept[1]) % 256 == 0);
}

static void give_up_at_third_call() {
  if (++handler_calls % 3 == 0)
    std::set_new_handler(nullptr);
}

extern "C" void check_failures() {
  int caught = 0;
  for (int form = 0; form < 2; form++) {
    std::set_new_handler(give_up_at_third_call);
    try {
      kept[2] = form == 0 ? operator new(too_much) : operator new[](too_much, wide);
    } catch (const std::bad_alloc &) {
      caught++;
    }
  }
  assert(caught == 2 && handler_calls == 6);
  assert(operator new(too_much, std::nothrow) == nullptr);
}

int main() {
  site_new();
#ifdef REPLACED
  assert(own_news == 7 && own_deletes == 6);
#else
  check_failures();
#endif
}
