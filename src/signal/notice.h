/* Warnings that wait for a thread of the host to send them to its stderr.
 *
 * Our own threads have no stderr, and under a seccomp filter they cannot borrow one that is a
 * socket, as a systemd service's is. They leave the line in a slot here instead, or drop it if no
 * slot is free. A slot goes FREE -> BUSY (a CAS, acquire) -> READY (release) -> BUSY (the sender's
 * CAS, acquire) -> FREE (release). */
#ifndef CPUPROF_SIGNAL_NOTICE_H
#define CPUPROF_SIGNAL_NOTICE_H

#include <stddef.h>

void notice_leave(const char *line, size_t size);
/* For a thread of the host, in any context. It never blocks, and raises no SIGPIPE. */
void notices_send(void);
/* In a forked child: the lines are the parent's to send. */
void notices_forget(void);

#endif
