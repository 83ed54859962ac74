/* Turns FILE... into one profile: loads, names, merges and filters, as the shared options ask. */
#ifndef CPUPROF_CLI_INPUT_H
#define CPUPROF_CLI_INPUT_H

#include "cli/command.h"
#include "cli/view.h"
#include "format/load.h"

/* --type, the filters, and where names come from. */
extern const struct command_option input_options[];

enum input_detail {
  INPUT_NAMES, /* look at binaries only if some address has no name */
  INPUT_LINES  /* also if some address has a name but no line */
};

/* A path of "-" is stdin. The default type of *out is the one that --type chose. Returns an exit
 * status, and has said why if it is not STATUS_OK; no path is a usage error. The caller frees *out
 * in any case. */
int input_load(const struct arguments *arguments, char *const *paths, size_t path_count,
               enum input_detail detail, struct profile **out);

/* The same, and then view_apply. */
int input_load_for_report(const struct arguments *arguments, char *const *paths, size_t path_count,
                          enum input_detail detail, enum view_kind kind, struct profile **out);

/* As input_load, but leaves the filters for the caller to apply with filter_apply. `is_old`
 * is as for range_read. */
int input_load_whole(const struct arguments *arguments, bool is_old, char *const *paths,
                     size_t path_count, enum input_detail detail, struct profile **out);

/* Gives a loaded profile the names and lines that it lacks, by --symbols, --binary and --debug-dir.
 * Without them it opens no file unless the profile lacks what `detail` asks for. If much stays
 * without a name, it says what would help. Returns an exit status. */
int naming_apply(const struct arguments *arguments, enum input_detail detail,
                 struct profile *profile);

/* One that follows --binary, which naming_apply has checked. NULL without memory. */
struct symbolizer *naming_create_symbolizer(const struct arguments *arguments);

/* Names what it can with debug files from DEBUGINFOD_URLS. The lists are as for lines_symbolize.
 * Returns an exit status. */
int naming_fetch(struct profile *profile, enum input_detail detail, const char *debug_folders,
                 const char *binaries);

/* Applies a pprof file's drop_frames and keep_frames, and may replace *profile to do so. Returns an
 * exit status. */
int prune_apply(struct load_pruning patterns, struct profile **profile);

/* Follows one --symbols: names the locations that have no name, or only a placeholder. Returns an
 * exit status. */
int symbols_file_apply(const char *path, struct profile *profile);

#endif
