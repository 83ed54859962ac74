/* Adds files, lines and inlined calls to a profile whose locations have their ELF names.
 *
 * DWARF is read by the private program cpuprof-dwarf, once for each module that has any, so damage
 * in it cannot harm this process. Whatever fails leaves a location as it was. */
#ifndef CPUPROF_SYMBOL_LINES_H
#define CPUPROF_SYMBOL_LINES_H

#include "symbol/symbolizer.h"

#define LINES_PROGRAM "cpuprof-dwarf"

/* The strings must outlast every job. All but the first may be NULL. */
struct lines_options {
  const char *program;       /* the path of LINES_PROGRAM */
  const char *debug_folders; /* colon-separated */
  const char *library_path;  /* its LD_LIBRARY_PATH, the only variable that is passed on */
  int limit_s;               /* for all modules together */
};

/* The work goes in three steps, so that the slow one can run on another thread. */

/* Lists the modules that have DWARF, and their addresses. Sets *out to NULL if there are none.
 * Returns 0 or -ENOMEM. The job needs nothing more of the symbolizer but its held descriptors. */
struct lines_job;
int lines_job_create(struct symbolizer *symbolizer, const struct profile *profile,
                     const struct lines_options *options, struct lines_job **out);

/* Drops the libraries whose DWARF would take long to read, for a run of this length, and has the
 * profile say so. The main program stays, and so do small libraries that are not the system's. */
void lines_job_trim(struct lines_job *job, struct profile *profile, int64_t run_ns);
/* Whether a comment, or any of a profile's, says that. */
bool lines_says_trimmed(const char *comment);
bool lines_were_trimmed(const struct profile *profile);
bool lines_job_is_empty(const struct lines_job *job);

/* Runs the program for each module, on a thread that child_is_allowed. It ends at the options'
 * limit, or at `deadline_ns` on CLOCK_MONOTONIC if that is sooner. It goes on after a failure of
 * child_run, and returns the first. It takes no lock and needs little stack. */
int lines_job_read(struct lines_job *job, int64_t deadline_ns);

/* Adds what has been read to that profile, or to a copy of it. Returns 0 or -ENOMEM. */
int lines_job_apply(const struct lines_job *job, struct profile *profile);

void lines_job_free(struct lines_job *job);

/* All three steps, for a caller that can wait. It calls the loader and reads the environment. A
 * `run_ns` above 0 trims the job, but only of the system's libraries. */
int lines_add(struct symbolizer *symbolizer, struct profile *profile, const char *debug_folders,
              int64_t run_ns, struct error *error);

/* Gives a profile from elsewhere all the names and lines that the files here can supply. The lists
 * are as in symbolizer_options. A module that is not found is no failure. It calls the loader and
 * reads the environment. */
int lines_symbolize(struct profile *profile, const char *debug_folders, const char *binaries,
                    struct error *error);

#endif
