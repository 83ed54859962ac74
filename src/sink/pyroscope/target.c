#include "sink/pyroscope/target.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/utf8.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define ALPHANUMERICS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARACTERS ALPHANUMERICS "_."

enum { TEXT_MAX = 2048, SECRET_MAX = 8192, TENANT_MAX = 150, PORT_MAX = 65535 };

/* The identity goes into two labels. __session_id__ is Pyroscope's own, but it discards that unless
 * its max_sessions_per_series is set. The other always stays. A user may give it a value instead.
 */
#define PROCESS_LABEL "cpuprof_process"

/* The server adds __name__, __delta__, service_name and pyroscope_spy, and may add __order__. */
enum { IDENTITY_LABELS = 2, SERVER_LABELS = 5 };

static void option_default(const char **option, const char *variable) {
  if (*option == NULL)
    *option = environment_text(variable);
}

void target_options_from_environment(struct target_options *options) {
  option_default(&options->url, "CPUPROFILE_PUSH");
  option_default(&options->service, "CPUPROFILE_PUSH_SERVICE");
  option_default(&options->labels, "CPUPROFILE_PUSH_LABELS");
  option_default(&options->tenant, "CPUPROFILE_PUSH_TENANT");
  option_default(&options->token_file, "CPUPROFILE_PUSH_TOKEN_FILE");
  option_default(&options->basic_file, "CPUPROFILE_PUSH_BASIC_FILE");
  option_default(&options->ca_file, "CPUPROFILE_PUSH_CA_FILE");
}

static bool is_made_of(const char *text, const char *characters, size_t max_length) {
  const size_t length = strspn(text, characters);
  return length > 0 && length <= max_length && text[length] == '\0';
}

static bool is_printable(const char *text) {
  for (uint32_t code = 0; *text != '\0';) {
    const size_t length = utf8_decode(text, &code);
    if (length == 0 || utf8_is_control(code))
      return false;
    text += length;
  }
  return true;
}

static int keep(struct target *target, const char **field, const char *text, struct error *error) {
  *field = arena_copy_text(&target->texts, text, strlen(text));
  return *field != NULL ? 0 : error_no_memory(error);
}

/* Decodes %XX escapes in place. False for a broken escape, or for %00. */
static bool percent_decode(char *text) {
  char *to = text;
  for (; *text != '\0'; text++, to++) {
    *to = *text;
    if (*text != '%')
      continue;
    if (strspn(text + 1, DIGITS "abcdefABCDEF") < 2)
      return false;
    *to = (char)strtol((const char[]){text[1], text[2], '\0'}, NULL, 16);
    if (*to == '\0')
      return false;
    text += 2;
  }
  *to = '\0';
  return true;
}

static void percent_encode(const char *text, struct buffer *out) {
  for (; *text != '\0'; text++) {
    if (strchr(NAME_CHARACTERS "-", *text) != NULL)
      buffer_putc(out, *text);
    else
      buffer_printf(out, "%%%02X", (unsigned char)*text);
  }
}

/* `text` belongs to the target, and is cut in two. */
static bool basic_take(struct target *target, char *text, bool is_encoded) {
  char *password = strchrnul(text, ':');
  if (*password == ':')
    *password++ = '\0';
  target->user = text;
  target->password = password;
  return (!is_encoded || (percent_decode(text) && percent_decode(password))) &&
         is_printable(text) && is_printable(password) && strchr(text, ':') == NULL;
}

static bool host_is_loopback(const char *host, size_t length) {
  char name[INET_ADDRSTRLEN] = "";
  struct in_addr address;
  if (length < sizeof name)
    memcpy(name, host, length);
  return strcmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
         (inet_pton(AF_INET, name, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

/* Checks HOST[:PORT][/PATH]. */
static bool address_take(struct target *target, const char *host) {
  const char *at = host + strspn(host, NAME_CHARACTERS "-");
  if (*host == '[') {
    at = host + 1 + strspn(host + 1, DIGITS "abcdefABCDEF:.");
    if (*at++ != ']')
      return false;
  }
  if (at == host)
    return false;
  target->is_loopback = host_is_loopback(host, (size_t)(at - host));
  if (*at == ':') {
    const size_t digits = strspn(++at, DIGITS);
    const long port = digits > 0 ? strtol(at, NULL, 10) : 0;
    if (port < 1 || port > PORT_MAX)
      return false;
    at += digits;
  }
  return *at == '\0' || (*at == '/' && is_made_of(at, NAME_CHARACTERS "-~/%", TEXT_MAX));
}

static void suffix_drop(char *text, const char *suffix) {
  const size_t length = strlen(text), suffix_length = strlen(suffix);
  if (length > suffix_length && strcmp(text + length - suffix_length, suffix) == 0)
    text[length - suffix_length] = '\0';
}

static int url_take(struct target *target, const char *given, struct error *error) {
  if (given == NULL || (strncmp(given, "http://", 7) != 0 && strncmp(given, "https://", 8) != 0))
    return error_set(error, EINVAL, "the URL to push to must begin with http:// or https://");
  if (strlen(given) > SECRET_MAX)
    return error_set(error, EINVAL, "the URL to push to is longer than %d bytes", SECRET_MAX);
  char *url = arena_copy_text(&target->texts, given, strlen(given));
  if (url == NULL)
    return error_no_memory(error);
  char *host = strchr(url, '/') + 2;
  const char *at_sign = memrchr(host, '@', strcspn(host, "/"));
  if (at_sign != NULL) {
    char *credentials = arena_copy_text(&target->texts, host, (size_t)(at_sign - host));
    if (credentials == NULL)
      return error_no_memory(error);
    if (!basic_take(target, credentials, true))
      return error_set(error, EINVAL, "the credentials in the URL to push to are badly encoded");
    memmove(host, at_sign + 1, strlen(at_sign + 1) + 1);
  }
  if (!address_take(target, host))
    return error_set(error, EINVAL,
                     "the URL to push to must be http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH], "
                     "with no query, and with the password percent-encoded");
  suffix_drop(host, "/");
  suffix_drop(host, "/ingest");
  target->server = url;
  return 0;
}

/* Reads the file of credentials. No message shows its path, since a user may have given the secret
 * itself by mistake. */
static int secret_take(struct target *target, const struct target_options *options,
                       struct error *error) {
  const bool is_token = options->token_file != NULL;
  const char *path = is_token ? options->token_file : options->basic_file;
  if (is_token + (options->basic_file != NULL) + (target->user != NULL) > 1)
    return error_set(error, EINVAL,
                     "give the credentials to push with in one way: in the URL, in a token file "
                     "or in a basic file");
  if (path == NULL)
    return 0;
  char *text = arena_alloc(&target->texts, SECRET_MAX + 2);
  if (text == NULL)
    return error_no_memory(error);
  ssize_t length = file_read_small(AT_FDCWD, path, text, SECRET_MAX + 2);
  if (length < 0)
    return error_system(error, (int)-length, "cannot read the file of credentials to push with");
  const bool is_text = length <= SECRET_MAX && strlen(text) == (size_t)length;
  while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r'))
    text[--length] = '\0';
  target->token = is_token ? text : NULL;
  if (is_text && (is_token ? is_made_of(text, NAME_CHARACTERS "-~+/=:", SECRET_MAX)
                           : strchr(text, ':') != NULL && basic_take(target, text, false)))
    return 0;
  return error_set(error, EINVAL,
                   "the file of credentials to push with must hold %s, on one line of at most %d "
                   "bytes",
                   is_token ? "a bearer token" : "USER:PASSWORD", SECRET_MAX);
}

bool target_names_match(const char *a, const char *b) {
  for (; *a != '\0' && *b != '\0'; a++, b++)
    if (*a != *b && (strchr("._", *a) == NULL || strchr("._", *b) == NULL))
      return false;
  return *a == *b;
}

static bool name_is_reserved(const char *name) {
  return strspn(name, "._") >= 2 || target_names_match(name, "service_name") ||
         target_names_match(name, "pyroscope_spy");
}

static bool has_label(const struct target *target, const char *name) {
  for (size_t i = 0; i < target->label_count; i++)
    if (target_names_match(target->label_names[i], name))
      return true;
  return false;
}

static bool name_is_taken(const struct target *target, const char *name) {
  return name_is_reserved(name) || target_names_match(name, PROCESS_LABEL) ||
         has_label(target, name);
}

void target_avoid_name(const struct target *target, char name[SERVER_MAX_NAME_BYTES + 1]) {
  static const char prefix[] = "exported_";
  enum { PREFIX_BYTES = sizeof prefix - 1 };
  /* The target may have the prefixed name too, but it has only so many. */
  for (size_t tries = 0; tries <= TARGET_MAX_LABELS && name_is_taken(target, name); tries++) {
    const size_t length = strnlen(name, SERVER_MAX_NAME_BYTES - PREFIX_BYTES);
    memmove(name + PREFIX_BYTES, name, length);
    memcpy(name, prefix, PREFIX_BYTES);
    name[PREFIX_BYTES + length] = '\0';
  }
}

size_t target_label_room(const struct target *target) {
  return SERVER_MAX_LABELS - SERVER_LABELS - IDENTITY_LABELS - target->label_count;
}

/* `label` is cut at its '='. */
static int label_check(char *label, struct error *error) {
  char *value = strchrnul(label, '=');
  if (*value == '=')
    *value++ = '\0';
  if (!is_made_of(label, NAME_CHARACTERS, TEXT_MAX) || strchr(DIGITS ".", label[0]) != NULL)
    return error_set(error, EINVAL,
                     "cannot push the label '%s': a name has letters, digits, '_' and '.', and "
                     "begins with a letter or '_'",
                     label);
  if (strncmp(label, "__", 2) == 0 || strcmp(label, "service_name") == 0)
    return error_set(error, EINVAL, "cannot push the label '%s': the name is reserved", label);
  if (*value == '\0' || strpbrk(value, "{}=") != NULL || !is_printable(value))
    return error_set(error, EINVAL,
                     "cannot push the label '%s': it needs a value, in printable UTF-8 without "
                     "'{', '}' or '='",
                     label);
  return 0;
}

/* Adds a checked label to the target's names and to `out`, under a name that the server takes. */
static bool label_add(struct target *target, const char *name, const char *value,
                      struct buffer *out) {
  char *fit = arena_alloc(&target->texts, SERVER_MAX_NAME_BYTES + 1);
  if (fit == NULL)
    return false;
  *(char *)mempcpy(fit, name, strnlen(name, SERVER_MAX_NAME_BYTES)) = '\0';
  if (strcmp(fit, PROCESS_LABEL) != 0)
    target_avoid_name(target, fit);
  buffer_printf(out, "%s%s=%s", target->label_count > 0 ? "," : "", fit, value);
  target->label_names[target->label_count++] = fit;
  return true;
}

static int labels_take(struct target *target, const char *labels, struct error *error) {
  if (labels == NULL || labels[0] == '\0')
    return keep(target, &target->labels, "", error);
  if (strlen(labels) > TEXT_MAX)
    return error_set(error, EINVAL, "the labels to push are longer than %d bytes", TEXT_MAX);
  char *rest = arena_copy_text(&target->texts, labels, strlen(labels));
  if (rest == NULL)
    return error_no_memory(error);
  const char *names[TARGET_MAX_LABELS];
  size_t count = 0;
  for (; rest != NULL; count++) {
    if (count == TARGET_MAX_LABELS)
      return error_set(error, EINVAL, "cannot push more than %d labels", TARGET_MAX_LABELS);
    char *label = strsep(&rest, ",");
    const int result = label_check(label, error);
    if (result < 0)
      return result;
    for (size_t i = 0; i < count; i++)
      if (strcmp(names[i], label) == 0)
        return error_set(error, EINVAL, "cannot push the label '%s' twice", label);
    names[count] = label;
  }
  struct buffer list = {0};
  for (size_t i = 0; i < count && !list.failed; i++)
    list.failed = !label_add(target, names[i], strchr(names[i], '\0') + 1, &list) || list.failed;
  const char *text = buffer_terminate(&list);
  const int result =
      text != NULL ? keep(target, &target->labels, text, error) : error_no_memory(error);
  buffer_free(&list);
  return result;
}

static int service_take(struct target *target, const char *service, struct error *error) {
  if (!is_made_of(service, NAME_CHARACTERS "-/", NAME_MAX))
    return error_set(error, EINVAL,
                     "the service name to push under must be 1 to %d letters, digits, '_', '.', "
                     "'-' or '/'",
                     NAME_MAX);
  return keep(target, &target->service, service, error);
}

static int tenant_take(struct target *target, const char *tenant, struct error *error) {
  if (tenant == NULL)
    return 0;
  if (!is_made_of(tenant, NAME_CHARACTERS "-!*'()", TENANT_MAX))
    return error_set(error, EINVAL,
                     "the tenant to push to must be 1 to %d letters, digits or any of _.-!*'()",
                     TENANT_MAX);
  return keep(target, &target->tenant, tenant, error);
}

/* Keeps the CA file's absolute path. The file is read at each connection, when the working
 * directory may have changed. */
static int ca_file_take(struct target *target, const char *path, struct error *error) {
  if (path == NULL)
    return 0;
  char *absolute = arena_alloc(&target->texts, PATH_MAX);
  if (absolute == NULL)
    return error_no_memory(error);
  const int result =
      access(path, R_OK) == 0 ? file_make_absolute(path, absolute, PATH_MAX) : -errno;
  if (result < 0)
    return error_system(error, -result, "cannot read the CA file %s", path);
  target->ca_file = absolute;
  return 0;
}

int target_init(struct target *target, const struct target_options *options, struct error *error) {
  *target = (struct target){0};
  int result = url_take(target, options->url, error);
  if (result == 0)
    result = secret_take(target, options, error);
  if (result == 0)
    result = service_take(target, options->service, error);
  if (result == 0)
    result = labels_take(target, options->labels, error);
  if (result == 0)
    result = tenant_take(target, options->tenant, error);
  if (result == 0)
    result = ca_file_take(target, options->ca_file, error);
  if (result < 0)
    target_free(target);
  return result;
}

void target_free(struct target *target) {
  arena_free(&target->texts);
  *target = (struct target){0};
}

/* To draw the same token, two processes would have to agree in both clocks to the nanosecond. */
struct identity target_draw_identity(void) {
  const int64_t now_ns[] = {clock_read_ns(CLOCK_REALTIME), clock_read_ns(CLOCK_THREAD_CPUTIME_ID)};
  return (struct identity){(uint32_t)getpid(), (uint32_t)hash_bytes(now_ns, sizeof now_ns, 0)};
}

/* The server wants 16 hex digits as a session id, and folds sessions together by the first ones. */
static void identity_write(const struct target *target, struct identity identity,
                           struct buffer *out) {
  buffer_printf(out, "__session_id__%%3D%08" PRIx32 "%08" PRIx32, identity.token, identity.pid);
  if (!has_label(target, PROCESS_LABEL))
    buffer_printf(out, "%%2C" PROCESS_LABEL "%%3D%" PRIu32 "-%08" PRIx32, identity.pid,
                  identity.token);
}

void target_write_url(const struct target *target, struct identity identity, int64_t from_ns,
                      int64_t until_ns, struct buffer *out) {
  buffer_printf(out, "%s/ingest?name=", target->server);
  percent_encode(target->service, out);
  percent_encode("{", out);
  percent_encode(target->labels, out);
  percent_encode(target->label_count > 0 ? "," : "", out);
  identity_write(target, identity, out);
  percent_encode("}", out);
  buffer_printf(out, "&from=%" PRId64 "&until=%" PRId64 "&format=pprof&spyName=cpuprof",
                from_ns / NS_PER_MS, until_ns / NS_PER_MS);
  buffer_putc(out, '\0');
}

void target_clean_name(const char *name, struct buffer *out) {
  if (strchr(DIGITS ".", name[0]) != NULL)
    buffer_putc(out, '_');
  for (; *name != '\0'; name++)
    buffer_append(out, strchr(NAME_CHARACTERS, *name) != NULL ? name : "_", 1);
  buffer_putc(out, '\0');
}

void target_name_service(const char *program, char name[NAME_MAX + 1]) {
  for (size_t i = 0; i < NAME_MAX && program[i] != '\0'; i++) {
    name[i] = *(strchr(NAME_CHARACTERS "-", program[i]) != NULL ? &program[i] : "_");
    name[i + 1] = '\0';
  }
}
