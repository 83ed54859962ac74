/* Sanitizers: one that instruments this build, and one that the host brings. */
#ifndef CPUPROF_BASE_SANITIZER_H
#define CPUPROF_BASE_SANITIZER_H

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#endif
#endif

#ifndef SANITIZED
#define SANITIZED 0
#endif

/* A host's ThreadSanitizer sees our calls of memset but not our locks, and would report races. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak, visibility("default"))) void __tsan_ignore_thread_begin(void);
__attribute__((weak, visibility("default"))) void __tsan_ignore_thread_end(void);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static inline _Bool sanitizer_watches_threads(void) {
  return !SANITIZED && __tsan_ignore_thread_begin;
}

static inline void sanitizer_look_away(void) {
  if (!SANITIZED && __tsan_ignore_thread_begin)
    __tsan_ignore_thread_begin();
}

static inline void sanitizer_look_again(void) {
  if (!SANITIZED && __tsan_ignore_thread_end)
    __tsan_ignore_thread_end();
}

#endif
