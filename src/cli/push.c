/* cpuprof push: saved profiles to a Pyroscope server, one by one. */
#include "base/clock.h"
#include "cli/file_list.h"
#include "cli/input.h"
#include "sink/pyroscope/client.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
  RETRIES_DEFAULT = 5,
  RETRIES_MAX = 1000,
  TIMEOUT_MAX_S = 3600,
  MS_PER_S = 1000,
  STUCK_MAX = 2
};

struct upload {
  const struct arguments *arguments;
  struct window_choice choice;
  struct client client;
  struct splitter splitter;
  long retries;
  bool dates_now;
  size_t pushed, failed, too_old;
  unsigned stuck;    /* files in a row that ran out of retries with no part taken */
  bool has_given_up; /* the server is unreachable, or refuses every request */
};

/* Whether a failure that outlasted the retries may be due to that part alone, as when it is larger
 * than the burst of the server's rate limit. */
static bool may_be_the_part(const struct backoff *backoff) {
  return backoff->asked_ns == 0 &&
         (backoff->status == 422 || backoff->status == 429 || backoff->status == 500);
}

static int part_send(struct upload *upload, const struct part *part, struct error *error) {
  struct backoff backoff = {0};
  int result = client_post(&upload->client, part, &backoff, error);
  for (long retry = 0; result == -EAGAIN && retry < upload->retries; retry++) {
    if (client_check_time(part->from_ns - backoff.wait_ns, NULL) < 0)
      break;
    progress_show("Waiting to try again: %s", error->text);
    struct timespec left = clock_timespec(backoff.wait_ns);
    while (nanosleep(&left, &left) != 0)
      continue;
    result = client_post(&upload->client, part, &backoff, error);
  }
  upload->has_given_up = result == -EAGAIN ? !may_be_the_part(&backoff) : result == -ECONNREFUSED;
  return result;
}

/* A part that is refused does not keep the others from being sent. */
static int parts_send(struct upload *upload, const char *path, const struct parts *parts) {
  struct error error;
  size_t taken = 0;
  int last_failure = 0;
  for (size_t i = 0; i < parts->list.count && !upload->has_given_up; i++) {
    const int result = part_send(upload, &parts->list.items[i], &error);
    taken += result == 0;
    last_failure = result ?: last_failure;
  }
  upload->stuck = last_failure == -EAGAIN && taken == 0 ? upload->stuck + 1 : 0;
  upload->has_given_up |= upload->stuck == STUCK_MAX;
  if (last_failure == 0)
    return STATUS_OK;
  if (taken == 0)
    return command_fail("%s: %s", path, error.text);
  return command_fail("%s: %s (%zu of its %zu parts had been taken)", path, error.text, taken,
                      parts->list.count);
}

/* A window's name tells which process wrote it. Any other file counts as a process of its own. */
static struct identity identity_choose(const char *path) {
  struct window_name name;
  return window_name_parse(basename(path), &name) ? (struct identity){name.pid, name.token}
                                                  : target_draw_identity();
}

static int profile_send(struct upload *upload, const char *path, struct profile *profile) {
  struct error error;
  if (upload->dates_now)
    profile->time_ns = clock_read_ns(CLOCK_REALTIME);
  if (profile->time_ns == 0)
    return command_fail("%s has no date: give --now to date it now", path);
  if (client_check_time(profile->time_ns, &error) < 0)
    return command_fail("%s: %s: give --now to date it now", path, error.text);
  progress_show("Pushing %s", basename(path));
  struct parts parts = {0};
  upload->splitter.identity = identity_choose(path);
  if (parts_make(&parts, &upload->splitter, profile, &error) < 0)
    return command_fail("%s: %s", path, error.text);
  if (upload->splitter.notice.text[0] != '\0')
    command_warn("%s: %s", path, upload->splitter.notice.text);
  const int status = parts_send(upload, path, &parts);
  parts_free(&parts);
  return status;
}

static void file_push(struct upload *upload, char *path) {
  struct profile *profile = NULL;
  int status = input_load_for_report(upload->arguments, &path, 1, INPUT_NAMES, VIEW_DATA, &profile);
  if (status == STATUS_OK)
    status = profile_send(upload, path, profile);
  profile_free(profile);
  upload->pushed += status == STATUS_OK;
  upload->failed += status != STATUS_OK;
}

static void window_push(struct upload *upload, const char *folder, const char *file) {
  struct window_name name;
  char *path = NULL;
  if (upload->has_given_up || !window_name_parse(file, &name) ||
      !window_choice_includes(&upload->choice, &name))
    return;
  if (!upload->dates_now && client_check_time(name.start_ns, NULL) < 0) {
    upload->too_old++;
  } else if (asprintf(&path, "%s/%s", folder, file) < 0) {
    command_no_memory();
    upload->failed++;
  } else {
    file_push(upload, path);
    free(path);
  }
}

static void folder_push(struct upload *upload, const char *folder) {
  struct dirent **entries = NULL;
  const int count = scandir(folder, &entries, NULL, alphasort);
  if (count < 0) {
    command_fail("cannot read %s: %s", folder, strerror(errno));
    upload->failed++;
  }
  for (int i = 0; i < count; i++) {
    window_push(upload, folder, entries[i]->d_name);
    free(entries[i]);
  }
  free((void *)entries);
}

static bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int operands_push(struct upload *upload) {
  const struct arguments *arguments = upload->arguments;
  for (size_t i = 0; i < arguments->operand_count && !upload->has_given_up; i++) {
    char *path = arguments->operands[i];
    struct window_name name;
    if (is_folder(path))
      folder_push(upload, path);
    else if (!window_name_parse(basename(path), &name) ||
             window_choice_includes(&upload->choice, &name))
      file_push(upload, path);
  }
  if (upload->too_old > 0)
    command_warn("windows left out, as the server takes only the last hour's: %zu",
                 upload->too_old);
  if (upload->pushed + upload->failed == 0)
    return command_fail("found no window to push%s",
                        upload->choice.range.is_given || upload->choice.type != NULL
                            ? " among those that the options choose"
                            : "");
  struct buffer text = {0};
  buffer_printf(&text, "Pushed %zu profile%s to %s%s\n", upload->pushed,
                upload->pushed == 1 ? "" : "s", upload->client.target->server,
                upload->has_given_up ? ", then gave up" : "");
  const int status = command_print(&text);
  return upload->failed > 0 ? STATUS_FAILURE : status;
}

static int target_choose(const struct arguments *arguments, struct target *target) {
  struct target_options options = {.url = option_value(arguments, "url"),
                                   .service = option_value(arguments, "service"),
                                   .labels = option_value(arguments, "labels"),
                                   .tenant = option_value(arguments, "tenant"),
                                   .token_file = option_value(arguments, "token-file"),
                                   .basic_file = option_value(arguments, "basic-file"),
                                   .ca_file = option_value(arguments, "ca-file")};
  target_options_from_environment(&options);
  if (options.url == NULL)
    return command_usage_error(arguments, "name the server with --url or CPUPROFILE_PUSH");
  if (options.service == NULL)
    return command_usage_error(arguments, "name the service with --service");
  if (arguments->operand_count == 0)
    return command_usage_error(arguments, "name a profile, or a folder of windows");
  struct error error;
  return target_init(target, &options, &error) < 0
             ? command_usage_error(arguments, "%s", error.text)
             : STATUS_OK;
}

static int push_run(const struct arguments *arguments) {
  struct target target = {0};
  struct upload upload = {.arguments = arguments,
                          .retries = RETRIES_DEFAULT,
                          .dates_now = option_value(arguments, "now") != NULL};
  long timeout_s = CLIENT_TIMEOUT_MS / MS_PER_S;
  int status = option_integer(arguments, "retries", 0, RETRIES_MAX, &upload.retries);
  if (status == STATUS_OK)
    status = option_integer(arguments, "timeout", 1, TIMEOUT_MAX_S, &timeout_s);
  if (status == STATUS_OK)
    status = window_choice_read(arguments, false, &upload.choice);
  if (status == STATUS_OK && range_needs_origin(&upload.choice.range) &&
      arguments->operand_count > 0 &&
      (arguments->operand_count > 1 || is_folder(arguments->operands[0]) ||
       window_name_parse(basename(arguments->operands[0]), &(struct window_name){0})))
    status = command_usage_error(
        arguments, "a time with a + needs one file to count from: give windows a date or an age");
  if (status == STATUS_OK)
    status = target_choose(arguments, &target);
  if (status != STATUS_OK)
    return status;
  (void)signal(SIGPIPE, SIG_IGN); /* OpenSSL writes to sockets with write */
  upload.client = (struct client){.target = &target, .timeout_ms = timeout_s * MS_PER_S};
  upload.splitter.target = &target;
  struct error error;
  status = client_check_module(&error) < 0 || client_open(&upload.client, &error) < 0
               ? command_fail("%s", error.text)
               : operands_push(&upload);
  client_close(&upload.client);
  target_free(&target);
  return status;
}

const struct command push_command = {
    .name = "push",
    .synopsis = "--url URL --service NAME [OPTION...] FILE|FOLDER...",
    .summary = "Send saved profiles to a Pyroscope server",
    .details = "Each file is sent by itself, under its own date. Of a folder, the windows of the\n"
               "last hour are sent. What is pushed twice may count twice. The options from --url\n"
               "to --ca-file default to CPUPROFILE_PUSH, CPUPROFILE_PUSH_SERVICE and so on.\n",
    .options =
        (const struct command_option[]){
            {"url", 0, "URL", "the server, as http[s]://HOST[:PORT][/PATH]"},
            {"service", 0, "NAME", "the service that the profiles are of"},
            {"labels", 0, "KEY=VALUE,...", "labels to file them under"},
            {"tenant", 0, "ID", "the tenant"},
            {"token-file", 0, "FILE", "holds a bearer token"},
            {"basic-file", 0, "FILE", "holds USER:PASSWORD"},
            {"ca-file", 0, "FILE", "trust these authorities, not the system's"},
            {"now", 0, NULL, "date the profiles now"},
            {"retries", 0, "N", "try each request again this often (5)"},
            {"timeout", 0, "SECONDS", "the limit of one request (10)"},
            {0},
        },
    .reads_profiles = true,
    .run = push_run,
};
