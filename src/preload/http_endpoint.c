#include "preload/http_endpoint.h"

#include "api/probes.h"
#include "entry/http/listener.h"
#include "entry/http/server.h"
#include "process/lineage.h"
#include "process/settings.h"
#include "process/warning.h"

#define VARIABLE "CPUPROFILE_HTTP"

static bool configure(void) {
  struct error error;
  const char *address = environment_text(VARIABLE);
  if (address == NULL || !lineage_claim(VARIABLE, address))
    return false;
  const struct http_options options = {.address = address,
                                       .token_file = environment_text(VARIABLE "_TOKEN_FILE"),
                                       .is_open_to_all =
                                           environment_flag(VARIABLE "_INSECURE", false),
                                       .follows_daemon = true};
  if (http_server_start(&options, &error) < 0) {
    warn_user(&error);
    return false;
  }
  probes_set_rate(PROBE_THREADCREATE, 1, NULL); /* its route says so if this fails */
  return true;
}

static void do_nothing(void) {}

static int64_t pass(int64_t now_ns) {
  (void)now_ns;
  return INT64_MAX;
}

static void save(bool is_final) {
  if (is_final)
    http_listener_remove_file();
}

static bool has_nothing_to_save(void) { return !http_listener_has_file(); }

const struct lifetime_task http_endpoint_task = {.configure = configure,
                                                 .begin = do_nothing,
                                                 .pass = pass,
                                                 .save = save,
                                                 .has_nothing_to_save = has_nothing_to_save,
                                                 .forget_descriptors = do_nothing,
                                                 .inherit = do_nothing};
