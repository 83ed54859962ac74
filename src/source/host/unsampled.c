#include "source/host/unsampled.h"

#include "process/collector.h"
#include "process/self.h"
#include "process/task_files.h"
#include "profile/quality.h"
#include "source/comment.h"
#include "source/host/discovery.h"

#include <string.h>
#include <sys/prctl.h>

/* A profile names this many threads. For further ones it gives each reason once, without a name. */
enum { MOST_NOTES = 16 };

static struct notes {
  _Atomic size_t count; /* relaxed; changed under threads_lock */
  struct note {
    const char *reason;
    int tid; /* or 0 */
    char name[THREAD_NAME_SIZE + 1];
  } items[MOST_NOTES];
} notes;

static const char *reason_of(const struct thread *thread) {
  if (thread == NULL)
    return "there was no memory for it, or the process has over 65,536 threads";
  if (thread->has_small_signal_stack)
    return "its alternate signal stack is too small, and was in use when we would have replaced it";
  if (thread->refuses_sigprof || atomic_load_explicit(&thread->slot.yielded, memory_order_relaxed))
    return "it blocks SIGPROF, or waits for signals";
  return "no timer was left for it (is `ulimit -i` too low?)";
}

void unsampled_note(const struct thread *thread) {
  const size_t count = atomic_load_explicit(&notes.count, memory_order_relaxed);
  struct note note = {reason_of(thread), thread != NULL ? thread_tid(thread) : 0, ""};
  size_t alike = 0;
  for (size_t i = 0; i < count; i++)
    alike += notes.items[i].reason == note.reason;
  /* The last places are kept for reasons that are new. */
  if (count == MOST_NOTES || (alike > 0 && count >= MOST_NOTES - 4))
    return;
  if (thread != NULL && self.slot == &thread->slot) /* it is about to end */
    machine_syscall(SYS_prctl, PR_GET_NAME, (long)note.name, 0, 0);
  notes.items[count] = note;
  atomic_store_explicit(&notes.count, count + 1, memory_order_relaxed);
}

static void tell_session(struct session *session, const struct note *note) {
  if (note->name[0] != '\0' && session->reason_count < MOST_NOTES)
    session->reason_count +=
        comment_on(session, QUALITY_NOT_SAMPLED "thread \"%s\": %s", note->name, note->reason);
  else
    session->reason_count += comment_on(session, QUALITY_NOT_SAMPLED "a thread: %s", note->reason);
}

void unsampled_tell(struct session *sessions) {
  if (atomic_load_explicit(&notes.count, memory_order_relaxed) == 0)
    return;
  struct note items[MOST_NOTES];
  threads_lock();
  const size_t count = atomic_exchange_explicit(&notes.count, 0, memory_order_relaxed);
  memcpy(items, notes.items, sizeof items);
  threads_unlock();
  for (struct note *note = items; sessions != NULL && note < items + count; note++) {
    if (note->name[0] == '\0' && note->tid != 0)
      task_read_name(note->tid, note->name, sizeof note->name);
    for (struct session *session = sessions; session != NULL; session = session->next)
      tell_session(session, note);
  }
}

static const char *remaining_causes(const struct session *session) {
  if (!collector_is_running() && !self.is_ours)
    return "the process could not start our thread, which finds new threads and visits waiting "
           "ones";
  if (tasks_count() < 0)
    return "without /proc, only threads that start through our pthread_create can be found";
  if (session_is_wall(session))
    return "threads that ended, or moved on, before their turn; 4,000 are visited a second";
  if (!discovery_wrappers_work())
    return "threads that ended before they were found, which takes up to 40 ms after dlopen, or "
           "that ran only between the kernel's ticks";
  return "threads that were too brief to be found or sampled, or that ran only between the "
         "kernel's ticks";
}

int unsampled_explain_rest(const struct session *session, struct profile *profile) {
  return session->reason_count == 0 && session_lacks_much(session)
             ? profile_add_comment(profile, QUALITY_NOT_SAMPLED "%s", remaining_causes(session))
             : 0;
}
