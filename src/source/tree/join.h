#ifndef CPUPROF_SOURCE_TREE_JOIN_H
#define CPUPROF_SOURCE_TREE_JOIN_H
/* Makes this process a member of a channel, so that another one collects its profiles.
 *
 * A member has no thread of ours, names nothing and writes no file. Only the wall clock, Go's
 * runtime and some uses of the perf clock need a collector. Forked children are members too. */

#include "collect/taken_sample.h"
#include "collect/tree/inbox.h"
#include "profile/kind.h"

/* The CPU time of this process. */
int64_t join_cpu_ns(void);

/* At load: joins the channel that the environment names, if there is one and it can be reached.
 * `loaded_cpu_ns` is the process's CPU clock when our first code ran. True if it has joined. */
bool join_from_settings(int64_t loaded_cpu_ns);

/* Makes this process the reader of a channel that is on demand. It stops sending, and the children
 * that it forks from now on are members. */
void join_as_reader(struct channel *channel, struct channel_address address);

/* The channel that this process has attached, or NULL. */
struct channel *join_channel(struct channel_address *address);
/* The same if its reader wants this kind at all times. Safe anywhere. */
struct channel *join_channel_for(enum kind kind);

/* On the collector: sends a sample that the handler has not. */
void join_send_sample(const struct taken_sample *sample, int64_t period_ns);

/* Before the process takes another user's id: lets the programs that it then runs join. With
 * 0 or -1 it does nothing. Keeps errno. */
void join_hand_over(uint32_t uid);

/* ---- Steps in the table of process/lifecycle.c ---- */

void join_reset(void);
/* In a forked child, the time between these two counts as our cost. */
void join_begin_own_work(void);
void join_end_own_work(void);
void join_begin_again(void);
int64_t join_pass(int64_t now_ns);
void join_say_exec(void);
void join_say_exit(void);
void join_say_running(void);

#endif
