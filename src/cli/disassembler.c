#include "cli/disassembler.h"

#include "base/memory.h"
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its own warnings, such as those about DWARF, are of no use to the reader. */
static int start_objdump(const char *path, uint64_t start, uint64_t limit, int output, pid_t *pid) {
  char from[48], to[48];
  (void)snprintf(from, sizeof from, "--start-address=0x%" PRIx64, start);
  (void)snprintf(to, sizeof to, "--stop-address=0x%" PRIx64, limit);
  const char *const words[] = {"objdump", "-dlCz", "--no-show-raw-insn", from, to, "--",
                               path,      NULL};
  posix_spawn_file_actions_t actions;
  int failure = posix_spawn_file_actions_init(&actions);
  if (failure != 0)
    return failure;
  failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO)
                ?: posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0)
                ?: posix_spawnp(pid, words[0], &actions, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

/* A line is "  1a2b:<TAB>instruction", or "file:12" and perhaps " (discriminator 1)", or of no use.
 * `next` has the place in the source so far. False without memory. */
static bool take_line(char *line, struct instruction *next, struct disassembly *out) {
  char *end;
  line[strcspn(line, "\n")] = '\0';
  next->address = strtoull(line, &end, 16);
  if (end > line && end[0] == ':' && end[1] == '\t') {
    for (char *tab = end + 2; (tab = strchr(tab, '\t')) != NULL;)
      *tab = ' ';
    next->text = arena_printf(&out->texts, "%s", end + 2);
    return next->text != NULL && ARRAY_PUSH(&out->instructions, *next);
  }
  char *colon = strrchr(line, ':');
  const unsigned long number = colon != NULL && colon[1] != ' ' ? strtoul(colon + 1, &end, 10) : 0;
  if (number == 0 || number > UINT32_MAX || (*end != '\0' && *end != ' '))
    return true;
  *colon = '\0';
  next->line = (uint32_t)number;
  if (next->file == NULL || strcmp(next->file, line) != 0)
    next->file = arena_printf(&out->texts, "%s", line);
  return next->file != NULL;
}

/* Takes over the descriptor. */
static bool read_lines(int fd, struct disassembly *out) {
  FILE *file = fdopen(fd, "r");
  struct instruction next = {0};
  char *line = NULL;
  size_t capacity = 0;
  bool ok = file != NULL;
  while (ok && getline(&line, &capacity, file) >= 0)
    ok = take_line(line, &next, out);
  free(line);
  (void)(file != NULL ? fclose(file) : close(fd));
  return ok;
}

int disassembler_run(const char *path, uint64_t start, uint64_t limit, struct disassembly *out) {
  int ends[2];
  pid_t pid = 0;
  progress_end();
  if (pipe2(ends, O_CLOEXEC) != 0)
    return command_fail("cannot run objdump: %s", strerror(errno));
  const int failure = start_objdump(path, start, limit, ends[1], &pid);
  close(ends[1]);
  const bool ok = read_lines(ends[0], out);
  if (failure != 0)
    return command_fail("--asm needs objdump, of the package binutils: %s", strerror(failure));
  TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
  if (!ok)
    return command_no_memory();
  return out->instructions.count > 0
             ? STATUS_OK
             : command_fail("objdump finds no code in %s: is that of another processor, or only a "
                            "debug file?",
                            path);
}

void disassembly_free(struct disassembly *disassembly) {
  memory_free(disassembly->instructions.items);
  arena_free(&disassembly->texts);
}
