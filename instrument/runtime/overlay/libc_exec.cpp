// libc's ways to start a program. The exec family may run after vfork, so it takes memory from the stack
// only.
#include <alloca.h>
#include <paths.h>
#include <spawn.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "instrument/runtime/overlay/admission.h"
#include "instrument/runtime/overlay/child_environment.h"
#include "instrument/runtime/overlay/interpose.h"
#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/route.h"
#include "instrument/runtime/overlay/scope.h"

using namespace perfcast::overlay;

namespace {

using Words = char* const*;

constexpr int max_interpreters = 5;  // as in Linux

// Calls `run` with the arguments that the kernel gives a script's interpreter.
template <class Run>
int with_interpreter(const char* program, const char* option, const char* script, Words arguments, Run run) {
  size_t count = 0;
  while (arguments && arguments[count]) ++count;
  auto** const words = static_cast<const char**>(alloca((count + 4) * sizeof(char*)));
  const char** end = words;
  for (const char* word : {program, option, script}) {
    if (word) *end++ = word;
  }
  if (count > 1) end = std::copy_n(arguments + 1, count - 1, end);
  *end = nullptr;
  return run(const_cast<Words>(words));
}

// Admits the program and its interpreters, then returns `start(path, arguments)`. Where the kernel could not
// follow a script, because the job made or changed a file on the way, we call its interpreter ourselves.
template <class Start>
int launch(const char* path, Words arguments, const Start& start, const char* top = nullptr,
           Words top_arguments = nullptr, int depth = 0) {
  if (depth > max_interpreters) return ELOOP;
  const Route route = route_read(AT_FDCWD, path);
  Interpreter interpreter;
  if (const int error = route.error ? route.error : admit(route.path(), path, arguments, interpreter))
    return error;
  if (route.diverted) {
    top = nullptr;
  } else if (!top) {
    top = path;
    top_arguments = arguments;
  }
  if (!interpreter.program) return top ? start(top, top_arguments) : start(route.path(), arguments);
  return with_interpreter(interpreter.program, interpreter.argument, path, arguments, [&](Words words) {
    return launch(interpreter.program, words, start, top, top_arguments, depth + 1);
  });
}

template <class Attempt>
int search_path(const char* name, Attempt attempt) {
  if (!*name || std::strchr(name, '/')) return attempt(name);
  const char* variable = std::getenv("PATH");
  std::string_view folders = variable ? variable : "/bin:/usr/bin";
  int result = ENOENT;
  for (auto left = std::ranges::count(folders, ':') + 1; left > 0; --left) {
    const std::string_view folder = take_word(folders, ":");
    const int error = attempt(Path(folder.empty() ? "." : folder).join(name).c_str());
    if (error == EACCES) {
      result = error;
    } else if (error != ENOENT && error != ENOTDIR && error != ESTALE) {
      return error;
    }
  }
  return result;
}

int execute(const char* path, Words arguments, Words environment) {
  return launch(path, arguments, [&](const char* file, Words words) {
    void* memory = alloca(repair_bytes(environment));
    NEXT(execve)(file, words, repair_environment(environment, memory));
    return errno;
  });
}

// Collects the arguments of execl and its kin. `rest` is left after their closing null.
template <class Run>
int with_listed(const char* first, va_list& rest, Run run) {
  va_list counter;
  va_copy(counter, rest);
  size_t count = 1;
  for (const char* word = first; word; word = va_arg(counter, const char*)) ++count;
  va_end(counter);
  auto** const words = static_cast<const char**>(alloca(count * sizeof(char*)));
  words[0] = first;
  for (size_t i = 1; i < count; ++i) words[i] = va_arg(rest, const char*);
  return run(const_cast<Words>(words));
}

// File actions run inside libc, so their paths are routed as they are added. Relative ones start from the
// folder that an earlier action of the same list changed to.
using Actions = posix_spawn_file_actions_t;
thread_local const Actions* moving_actions = nullptr;
thread_local Path moved_to;

Path as_child_sees(const Actions* actions, const char* path) {
  if (!actions || actions != moving_actions || *path == '/') return Path(path);
  Path whole = moved_to;
  return whole.join(path);
}

int spawn(pid_t* child, const char* path, const Actions* actions, const posix_spawnattr_t* attributes,
          Words arguments, Words environment) {
  return launch(as_child_sees(actions, path).c_str(), arguments, [&](const char* file, Words words) {
    void* memory = alloca(repair_bytes(environment));
    return NEXT(posix_spawn)(child, file, actions, attributes, words,
                             repair_environment(environment, memory));
  });
}

}  // namespace

INTERPOSE int execve(const char* path, char* const arguments[], char* const environment[]) {
  if (!scope().active) return NEXT(execve)(path, arguments, environment);
  return libc_result(execute(path, arguments, environment));
}

INTERPOSE int execvpe(const char* name, char* const arguments[], char* const environment[]) {
  if (!scope().active) return NEXT(execvpe)(name, arguments, environment);
  return libc_result(search_path(name, [&](const char* path) {
    const int error = execute(path, arguments, environment);
    if (error != ENOEXEC) return error;
    return with_interpreter(_PATH_BSHELL, nullptr, path, arguments,
                            [&](Words words) { return execute(_PATH_BSHELL, words, environment); });
  }));
}

INTERPOSE int fexecve(int descriptor, char* const arguments[], char* const environment[]) {
  if (!scope().active) return NEXT(fexecve)(descriptor, arguments, environment);
  return execve(descriptor_path(descriptor).c_str(), arguments, environment);
}

INTERPOSE int execveat(int folder, const char* path, char* const arguments[], char* const environment[],
                       int flags) {
  if (!scope().active) return NEXT(execveat)(folder, path, arguments, environment, flags);
  if (!*path && (flags & AT_EMPTY_PATH)) return fexecve(folder, arguments, environment);
  if (folder == AT_FDCWD || *path == '/') return execve(path, arguments, environment);
  return execve(descriptor_path(folder).join(path).c_str(), arguments, environment);
}

INTERPOSE int execv(const char* path, char* const arguments[]) { return execve(path, arguments, environ); }
INTERPOSE int execvp(const char* name, char* const arguments[]) { return execvpe(name, arguments, environ); }

INTERPOSE int execl(const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [&](Words words) { return execv(path, words); });
  va_end(rest);
  return result;
}

INTERPOSE int execlp(const char* name, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [&](Words words) { return execvp(name, words); });
  va_end(rest);
  return result;
}

INTERPOSE int execle(const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result =
      with_listed(first, rest, [&](Words words) { return execve(path, words, va_arg(rest, Words)); });
  va_end(rest);
  return result;
}

INTERPOSE int system(const char* line) {
  return !scope().active || repair_own_environment() ? NEXT(system)(line) : -1;
}

INTERPOSE FILE* popen(const char* line, const char* mode) {
  return !scope().active || repair_own_environment() ? NEXT(popen)(line, mode) : nullptr;
}

INTERPOSE int posix_spawn(pid_t* child, const char* path, const Actions* actions,
                          const posix_spawnattr_t* attributes, char* const arguments[],
                          char* const environment[]) {
  if (!scope().active) return NEXT(posix_spawn)(child, path, actions, attributes, arguments, environment);
  return spawn(child, path, actions, attributes, arguments, environment);
}

INTERPOSE int posix_spawnp(pid_t* child, const char* name, const Actions* actions,
                           const posix_spawnattr_t* attributes, char* const arguments[],
                           char* const environment[]) {
  if (!scope().active) return NEXT(posix_spawnp)(child, name, actions, attributes, arguments, environment);
  return search_path(name, [&](const char* path) {
    return spawn(child, path, actions, attributes, arguments, environment);
  });
}

INTERPOSE int posix_spawn_file_actions_init(Actions* actions) {
  if (actions == moving_actions) moving_actions = nullptr;
  return NEXT(posix_spawn_file_actions_init)(actions);
}

INTERPOSE int posix_spawn_file_actions_addopen(Actions* actions, int descriptor, const char* path, int flags,
                                               mode_t mode) {
  const auto add = NEXT(posix_spawn_file_actions_addopen);
  if (!scope().active) return add(actions, descriptor, path, flags, mode);
  const Path whole = as_child_sees(actions, path);
  const Route route = route_open(AT_FDCWD, whole.c_str(), flags);
  // Callers expect the error from the spawn, which an empty path makes fail.
  return add(actions, descriptor, route.error ? "" : route.path(), flags, mode);
}

INTERPOSE int posix_spawn_file_actions_addchdir_np(Actions* actions, const char* path) {
  const auto add = NEXT(posix_spawn_file_actions_addchdir_np);
  if (!scope().active) return add(actions, path);
  const Place place = locate(AT_FDCWD, as_child_sees(actions, path).c_str(), Last::follow);
  moved_to.assign(place.name());
  moving_actions = actions;
  return add(actions, place.error || !place.type() ? "" : place.shown().c_str());
}

INTERPOSE int posix_spawn_file_actions_addfchdir_np(Actions* actions, int folder) {
  if (!scope().active) return NEXT(posix_spawn_file_actions_addfchdir_np)(actions, folder);
  return posix_spawn_file_actions_addchdir_np(actions, descriptor_path(folder).c_str());
}
