/* Owners and scopes for cpuprof.h, in C++11. Nothing here throws or allocates: failures are the C
 * API's negative errno values, and cpuprof_last_error names their cause. */
#ifndef CPUPROF_CPUPROF_HPP
#define CPUPROF_CPUPROF_HPP

#include <cpuprof.h>

#include <cerrno>
#include <cstring>

namespace cpuprof {

/* Owns a finished profile, or nothing. What it hands out lasts as long as that profile. */
class profile {
public:
  profile() noexcept = default;
  explicit profile(cpuprof_profile *owned) noexcept : handle_(owned) {}
  profile(profile &&other) noexcept : handle_(other.release()) {}
  profile &operator=(profile &&other) noexcept {
    reset(other.release());
    return *this;
  }
  profile(const profile &) = delete;
  profile &operator=(const profile &) = delete;
  ~profile() { reset(); }

  explicit operator bool() const noexcept { return handle_ != nullptr; }
  const cpuprof_profile *get() const noexcept { return handle_; }

  cpuprof_profile *release() noexcept {
    cpuprof_profile *owned = handle_;
    handle_ = nullptr;
    return owned;
  }

  void reset(cpuprof_profile *owned = nullptr) noexcept {
    cpuprof_profile_free(handle_);
    handle_ = owned;
  }

  int save(const char *path) const noexcept { return cpuprof_profile_save(handle_, path); }
  size_t stack_count() const noexcept { return cpuprof_profile_stack_count(handle_); }
  size_t event_count() const noexcept { return cpuprof_profile_event_count(handle_); }
  size_t span_count() const noexcept { return cpuprof_profile_span_count(handle_); }

  /* A copy with its weights in another sample type, or an empty profile after a failure. */
  profile with_type(const char *type) const noexcept {
    cpuprof_profile *out = nullptr;
    cpuprof_profile_select_type(handle_, type, &out);
    return profile(out);
  }

  /* These give nullptr after a failure. */
  const cpuprof_info *info() const noexcept {
    const cpuprof_info *out = nullptr;
    return cpuprof_profile_info(handle_, &out) == 0 ? out : nullptr;
  }
  const cpuprof_stack *stack(size_t index) const noexcept {
    const cpuprof_stack *out = nullptr;
    return cpuprof_profile_stack(handle_, index, &out) == 0 ? out : nullptr;
  }
  const cpuprof_event *event(size_t index) const noexcept {
    const cpuprof_event *out = nullptr;
    return cpuprof_profile_event(handle_, index, &out) == 0 ? out : nullptr;
  }
  const cpuprof_span *span(size_t index) const noexcept {
    const cpuprof_span *out = nullptr;
    return cpuprof_profile_span(handle_, index, &out) == 0 ? out : nullptr;
  }
  const cpuprof_node *tree(unsigned flags = 0) const noexcept {
    const cpuprof_node *root = nullptr;
    return cpuprof_profile_tree(handle_, flags, &root) == 0 ? root : nullptr;
  }

private:
  cpuprof_profile *handle_ = nullptr;
};

/* The class has grown since 0.1. This keeps its inline functions apart from those of code that was
 * compiled with that header. */
inline namespace v2 {

/* Runs a titled profile until stop() or the end of the scope, which saves it to `path` if there is
 * one and otherwise discards it. To learn whether saving worked, call stop() and save that.
 *
 * The title and the path are copied; an empty title becomes "untitled". With a path that is too
 * long for the system nothing starts, and status() is -ENAMETOOLONG. Scopes that overlap with one
 * title share one profile, which the first to end stops. */
class scoped_profile {
public:
  explicit scoped_profile(const char *title, const char *path = nullptr,
                          const cpuprof_options *options = nullptr) noexcept
      : status_(-ENAMETOOLONG), running_(false), has_path_(path != nullptr) {
    if (path != nullptr) {
      const std::size_t size = std::strlen(path) + 1;
      if (size > sizeof path_)
        return;
      std::memcpy(path_, path, size);
    }
    /* Stopping the empty title would stop whichever profile was started last. */
    const char *name = title != nullptr && title[0] != '\0' ? title : "untitled";
    status_ = cpuprof_session_start(name, options);
    running_ = status_ == 0;
    if (running_)
      std::memcpy(title_, name, std::strlen(name) + 1);
  }
  scoped_profile(const scoped_profile &) = delete;
  scoped_profile &operator=(const scoped_profile &) = delete;
  ~scoped_profile() {
    if (has_path_) {
      const profile taken = stop();
      if (taken)
        taken.save(path_);
    }
    if (running_)
      cpuprof_session_stop(title_, nullptr);
  }

  /* The result of the start, or of the latest snapshot or stop of the running profile. */
  int status() const noexcept { return status_; }

  /* These give an empty profile after a failure, or if it is not running. */
  profile snapshot() noexcept { return snapshot_with(0); }
  profile stop() noexcept { return stop_with(0); }
  profile snapshot_with(unsigned flags) noexcept {
    return take(cpuprof_session_snapshot_with, flags);
  }
  profile stop_with(unsigned flags) noexcept {
    profile taken = take(cpuprof_session_stop_with, flags);
    if (taken)
      running_ = false;
    return taken;
  }

private:
  profile take(int (*call)(const char *, unsigned, cpuprof_profile **), unsigned flags) noexcept {
    cpuprof_profile *out = nullptr;
    if (running_)
      status_ = call(title_, flags, &out);
    return profile(out);
  }

  int status_;
  bool running_, has_path_;
  char title_[CPUPROF_MAX_TITLE + 1];
  char path_[4096]; /* PATH_MAX */
};

} // namespace v2

/* Labels this thread until the end of the scope, which gives the key its earlier value again. Both
 * strings are copied. The scope must end on the thread where it began. */
class scoped_label {
public:
  scoped_label(const char *key, const char *value) noexcept {
    remember(key);
    status_ = cpuprof_label_set(key, value);
  }
  scoped_label(const scoped_label &) = delete;
  scoped_label &operator=(const scoped_label &) = delete;
  ~scoped_label() {
    if (earlier_ != nullptr)
      cpuprof_label_set(saved_, earlier_);
  }

  /* The result of setting the label. */
  int status() const noexcept { return status_; }

private:
  /* A pair that does not fit here cannot have been set, so there is nothing to restore. */
  void remember(const char *key) noexcept {
    if (key == nullptr)
      return;
    const char *found = cpuprof_label_get(key);
    const char *value = found != nullptr ? found : "";
    const size_t key_size = std::strlen(key) + 1;
    const size_t value_size = std::strlen(value) + 1;
    if (key_size + value_size > sizeof saved_)
      return;
    std::memcpy(saved_, key, key_size);
    std::memcpy(saved_ + key_size, value, value_size);
    earlier_ = saved_ + key_size;
  }

  int status_;
  const char *earlier_ = nullptr;
  char saved_[CPUPROF_MAX_LABEL_BYTES]; /* the key, then its earlier value */
};

/* Marks a span until the end of the scope, which must be on the thread where it began. */
class scoped_span {
public:
  explicit scoped_span(const char *name) noexcept : status_(cpuprof_span_begin(name)) {}
  scoped_span(const scoped_span &) = delete;
  scoped_span &operator=(const scoped_span &) = delete;
  ~scoped_span() {
    if (status_ == 0)
      cpuprof_span_end();
  }

  /* The result of beginning the span. */
  int status() const noexcept { return status_; }

private:
  int status_;
};

} // namespace cpuprof

#endif
