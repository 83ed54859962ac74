/* Finds the files that are installed with the library for its own use. */
#ifndef CPUPROF_BASE_PRIVATE_FILE_H
#define CPUPROF_BASE_PRIVATE_FILE_H

#include "base/error.h"

#include <limits.h>

/* Notes where the library is. Call it at load, before the host can change directory; the functions
 * below call it too. It takes the loader's lock. */
void private_file_locate(void);

/* For the command, which is not the library: says where that is. Call it before any thread starts.
 */
void private_file_set_folder(const char *folder);

/* Looks in $CPUPROFILE_MODULE_DIR, then in cpuprof/ beside the library, then beside it as in a
 * build tree. Returns 0 or -ELIBACC. */
int private_file_find(const char *name, char path[PATH_MAX], struct error *error);

/* Loads a module for good, and sets *symbol to the address of what it exports as `symbol_name`. Its
 * symbols stay local. This calls the loader, and so malloc. */
int private_module_open(const char *name, const char *symbol_name, const void **symbol,
                        struct error *error);

#endif
