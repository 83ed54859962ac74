/* Makes the library's file operations fail on demand. Link with $(FILE_FAULTS_WRAP). */
#ifndef CPUPROF_TESTS_FAULTS_FILE_FAULTS_H
#define CPUPROF_TESTS_FAULTS_FILE_FAULTS_H

/* The nth use of `call` from now fails with EIO, and only that one. 1 is the next. Each call has
 * its own count, because how many reads come before a write depends on where samples fell. */
void file_fault_at(const char *call, long nth);

/* The name of the call that was made to fail, or NULL. */
const char *file_fault_call(void);

#endif
