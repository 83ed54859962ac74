#include "entry/http/listener.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BACKLOG = 128, SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };

/* The store of `owner` (release) publishes the rest to whoever takes it (acquire). */
static struct {
  _Atomic pid_t owner;
  struct sockaddr_un address;
  dev_t device;
  ino_t inode;
} file;

static bool file_is_stale(const struct http_access *access) {
  struct stat status;
  if (lstat(access->address.local.sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
    return false;
  const int fd = socket(AF_UNIX, SOCKET_TYPE, 0);
  if (fd < 0)
    return false;
  const bool is_stale =
      connect(fd, &access->address.any, access->address_size) != 0 && errno == ECONNREFUSED;
  close(fd);
  return is_stale;
}

/* The file takes its mode from the socket, so it is never open to others, even for a moment. */
static bool bind_local(int fd, const struct http_access *access) {
  const char *path = access->address.local.sun_path;
  struct stat status;
  if (fchmod(fd, S_IRUSR | S_IWUSR) != 0 || (file_is_stale(access) && unlink(path) != 0) ||
      bind(fd, &access->address.any, access->address_size) != 0 || lstat(path, &status) != 0)
    return false;
  file.address = access->address.local;
  file.device = status.st_dev;
  file.inode = status.st_ino;
  atomic_store_explicit(&file.owner, getpid(), memory_order_release);
  return true;
}

static bool bind_network(int fd, struct http_access *access) {
  const int on = 1;
  return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
         bind(fd, &access->address.any, access->address_size) == 0 &&
         getsockname(fd, &access->address.any, &access->address_size) == 0;
}

int http_listener_open(struct http_access *access, struct error *error) {
  const int family = access->address.any.sa_family;
  const int fd = socket(family, SOCKET_TYPE, 0);
  if (fd >= 0 && (family == AF_UNIX ? bind_local(fd, access) : bind_network(fd, access)) &&
      listen(fd, BACKLOG) == 0)
    return fd;
  const int code = errno;
  if (fd >= 0)
    close(fd);
  http_listener_remove_file();
  if (code == EADDRINUSE)
    return error_set(error, code, "cannot serve on %s, which is in use: choose another %s",
                     access->name, family == AF_UNIX ? "path" : "port");
  return error_system(error, code, "cannot serve on %s", access->name);
}

int http_listener_port(const struct http_access *access) {
  if (access->address.any.sa_family == AF_INET6)
    return ntohs(access->address.v6.sin6_port);
  return access->address.any.sa_family == AF_INET ? ntohs(access->address.v4.sin_port) : 0;
}

void http_listener_remove_file(void) {
  const int saved_errno = errno;
  pid_t owner = getpid();
  struct stat status;
  if (atomic_compare_exchange_strong_explicit(&file.owner, &owner, 0, memory_order_acquire,
                                              memory_order_relaxed) &&
      lstat(file.address.sun_path, &status) == 0 && status.st_dev == file.device &&
      status.st_ino == file.inode)
    unlink(file.address.sun_path);
  errno = saved_errno;
}
