// libc's ways to open a file. Its calls to itself cannot be interposed, so each one needs its own wrapper.
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include "instrument/runtime/overlay/interpose.h"
#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/route.h"
#include "instrument/runtime/overlay/scope.h"

using namespace perfcast::overlay;

namespace {

bool takes_mode(int flags) { return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE; }

int stream_flags(std::string_view mode) {
  mode = take_word(mode, ",");
  const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
  const int exclusive = has('x') ? O_EXCL : 0;
  if (mode.starts_with('w')) return O_WRONLY | O_CREAT | O_TRUNC | exclusive;
  if (mode.starts_with('a')) return O_WRONLY | O_CREAT | exclusive;
  return mode.starts_with('r') && has('+') ? O_RDWR : O_RDONLY;
}

// Replaces the pattern's XXXXXX until `create` finds the name free.
template <class Create>
int create_unique(char* pattern, int suffix_length, Create create) {
  constexpr std::string_view blank = "XXXXXX";
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  const size_t length = std::strlen(pattern);
  if (suffix_length < 0 || length < blank.size() + suffix_length) return libc_result(EINVAL);
  char* const field = pattern + length - suffix_length - blank.size();
  if (std::string_view(field, blank.size()) != blank) return libc_result(EINVAL);
  for (int attempt = 0; attempt < TMP_MAX; ++attempt) {
    if (getrandom(field, blank.size(), 0) < 0) return -1;
    for (size_t i = 0; i < blank.size(); ++i) {
      field[i] = letters[static_cast<unsigned char>(field[i]) % letters.size()];
    }
    if (const int result = create(); result >= 0 || errno != EEXIST) return result;
  }
  return -1;
}

// False for abstract sockets and for other families.
bool socket_path(const sockaddr* address, socklen_t size, Path& path) {
  constexpr size_t start = offsetof(sockaddr_un, sun_path);
  if (!scope().active || !address || size <= start || address->sa_family != AF_UNIX) return false;
  const char* text = reinterpret_cast<const sockaddr_un*>(address)->sun_path;
  return !path.assign({text, strnlen(text, size - start)}).view().empty();
}

// An address holds only 107 characters, so a longer route names its folder by a descriptor. That of a bound
// socket stays open, since the job may hand what getsockname reports to another process.
template <class Function>
int call_with_socket(const Route& route, Function function, int socket, const sockaddr* given,
                     socklen_t size) {
  if (route.error) return libc_result(route.error == EEXIST ? EADDRINUSE : route.error);
  if (!route.diverted) return function(socket, given, size);
  sockaddr_un address{.sun_family = AF_UNIX};
  Path path = route.target;
  kernel::File folder(Path(parent_of(path.view())).c_str(), O_PATH);
  if (folder.error()) return libc_result(folder.error());
  if (path.view().size() >= sizeof address.sun_path) {
    path.assign("/proc/").append_number(getpid()).join("fd/").append_number(folder.descriptor());
    path.join(last_name(route.target.view()));
    if (path.view().size() >= sizeof address.sun_path) return libc_result(ENAMETOOLONG);
    if (function == NEXT(bind)) folder.keep_open();
  }
  std::ranges::copy(path.view(), address.sun_path);
  return function(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

// The loader keeps a copy of the name, so one buffer for each thread will do.
[[gnu::noinline]] const char* library_path(const char* name) {
  static thread_local Path routed;
  if (!name || !std::strchr(name, '/')) return name;
  const Route route = route_read(AT_FDCWD, name);
  return route.diverted && !route.error ? routed.assign(route.target.view()).c_str() : name;
}

}  // namespace

INTERPOSE int openat(int folder, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return route_open(folder, path, flags).call_at(NEXT(openat), folder, flags, mode);
}

INTERPOSE int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return route_open(AT_FDCWD, path, flags).call(NEXT(open), flags, mode);
}

INTERPOSE int __open_2(const char* path, int flags) {
  return route_open(AT_FDCWD, path, flags).call(NEXT(__open_2), flags);
}

INTERPOSE int __openat_2(int folder, const char* path, int flags) {
  return route_open(folder, path, flags).call_at(NEXT(__openat_2), folder, flags);
}

INTERPOSE int creat(const char* path, mode_t mode) {
  return route_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC).call(NEXT(creat), mode);
}

INTERPOSE int truncate(const char* path, off_t size) {
  if (size < 0) return libc_result(EINVAL);
  return route_open(AT_FDCWD, path, size == 0 ? O_WRONLY | O_TRUNC : O_WRONLY).call(NEXT(truncate), size);
}

INTERPOSE FILE* fopen(const char* path, const char* mode) {
  return route_open(AT_FDCWD, path, stream_flags(mode)).call(NEXT(fopen), mode);
}

INTERPOSE FILE* freopen(const char* path, const char* mode, FILE* stream) {
  const Path own_file = descriptor_path(fileno(stream));
  const Route route = route_open(AT_FDCWD, path ? path : own_file.c_str(), stream_flags(mode));
  if (!route.error) return NEXT(freopen)(route.diverted ? route.path() : path, mode, stream);
  NEXT(freopen)("", mode, stream);  // A failed freopen closes the stream.
  errno = route.error;
  return nullptr;
}

INTERPOSE int mkostemps(char* pattern, int suffix_length, int flags) {
  if (!scope().active) return NEXT(mkostemps)(pattern, suffix_length, flags);
  return create_unique(pattern, suffix_length, [&] {
    return open(pattern, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  });
}

INTERPOSE int mkstemp(char* pattern) { return mkostemps(pattern, 0, 0); }
INTERPOSE int mkostemp(char* pattern, int flags) { return mkostemps(pattern, 0, flags); }
INTERPOSE int mkstemps(char* pattern, int suffix_length) { return mkostemps(pattern, suffix_length, 0); }

INTERPOSE char* mkdtemp(char* pattern) {
  if (!scope().active) return NEXT(mkdtemp)(pattern);
  return create_unique(pattern, 0, [&] { return mkdir(pattern, S_IRWXU); }) < 0 ? nullptr : pattern;
}

INTERPOSE int bind(int socket, const sockaddr* address, socklen_t size) {
  Path path;
  if (!socket_path(address, size, path)) return NEXT(bind)(socket, address, size);
  return call_with_socket(route_create(AT_FDCWD, path.c_str()), NEXT(bind), socket, address, size);
}

INTERPOSE int connect(int socket, const sockaddr* address, socklen_t size) {
  Path path;
  if (!socket_path(address, size, path)) return NEXT(connect)(socket, address, size);
  return call_with_socket(route_read(AT_FDCWD, path.c_str()), NEXT(connect), socket, address, size);
}

// Must compile to a tail call: the loader takes RUNPATH and $ORIGIN from the return address.
INTERPOSE void* dlopen(const char* name, int flags) { return NEXT(dlopen)(library_path(name), flags); }

INTERPOSE_ALIAS(open64, open);
INTERPOSE_ALIAS(__open, open);
INTERPOSE_ALIAS(__open64, open);
INTERPOSE_ALIAS(openat64, openat);
INTERPOSE_ALIAS(__open64_2, __open_2);
INTERPOSE_ALIAS(__openat64_2, __openat_2);
INTERPOSE_ALIAS(creat64, creat);
INTERPOSE_ALIAS(truncate64, truncate);
INTERPOSE_ALIAS(fopen64, fopen);
INTERPOSE_ALIAS(freopen64, freopen);
INTERPOSE_ALIAS(mkstemp64, mkstemp);
INTERPOSE_ALIAS(mkostemp64, mkostemp);
INTERPOSE_ALIAS(mkstemps64, mkstemps);
INTERPOSE_ALIAS(mkostemps64, mkostemps);
