/* Makes the library's file operations fail on demand. Link with $(FILE_FAULTS_WRAP). */
#ifndef CPUPROF_TESTS_FAULTS_FILE_FAULTS_H
#define CPUPROF_TESTS_FAULTS_FILE_FAULTS_H

/* The nth operation from now fails with EIO, and only that one. 1 is the next. */
void file_fault_at(long nth);

/* The name of the call that was made to fail, or NULL. */
const char *file_fault_call(void);

#endif
