// A job's script may set LD_PRELOAD or ASAN_OPTIONS anew, or empty the environment. So each call that starts
// a program puts back what the recording needs, after the job's own values.
//
// The caller may be a child of vfork or a signal handler, so nothing here allocates, except on the stack.
#include <alloca.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "instrument/runtime/arena.h"
#include "instrument/runtime/step_log.h"
#include "instrument/trace/environment.h"

namespace perfcast::runtime {
namespace {

using std::string_view;
using Strings = char* const*;

// A thread's stack may be small. A larger environment passes as it is.
constexpr size_t most_stack_bytes = 64 << 10;

struct Needed {
  const char* name;
  bool is_item;  // of a list; else the job's own value stands
  string_view value;
};

constinit std::array<Needed, 9> needs{};  // An initialiser at run time might follow note_needs().
size_t need_count;
const char* own_file;  // the loader keeps it

struct {
  decltype(&::execve) execve;
  decltype(&::execv) execv;
  decltype(&::execvp) execvp;
  decltype(&::execvpe) execvpe;
  decltype(&::fexecve) fexecve;
  decltype(&::posix_spawn) posix_spawn;
  decltype(&::posix_spawnp) posix_spawnp;
  decltype(&::system) system;
  decltype(&::popen) popen;
} next;

template <typename Function>
Function real(Function& function, const char* name) {
  if (!function) function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
  return function;
}

#define PERFCAST_REAL(name) real(next.name, #name)

char* append(char* end, string_view text) { return std::ranges::copy(text, end).out; }

// A copy, as the job may write over its environment.
void need(const char* name, bool is_item, string_view value) {
  char* copy = value.empty() ? nullptr : allocate<char>(value.size());
  if (!copy) return;
  append(copy, value);
  needs[need_count++] = {name, is_item, {copy, value.size()}};
}

string_view own_value(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

[[gnu::constructor]] void note_needs() {
  const int saved_errno = errno;
  PERFCAST_REAL(execve), PERFCAST_REAL(execv), PERFCAST_REAL(execvp), PERFCAST_REAL(execvpe);
  PERFCAST_REAL(fexecve), PERFCAST_REAL(posix_spawn), PERFCAST_REAL(posix_spawnp);
  Dl_info library{};
  if (!own_value(trace::folder_variable).empty() && dladdr(&needs, &library) != 0) {
    // LD_PRELOAD cannot hold a space.
    string_view path = own_file = library.dli_fname;
    if (const size_t slash = path.rfind('/'); slash != string_view::npos && path.find(' ') < slash) {
      need("LD_LIBRARY_PATH", true, {own_file, slash});
      path.remove_prefix(slash + 1);
    }
    need("LD_PRELOAD", true, path);
    need("ASAN_OPTIONS", true, trace::asan_option);
    for (const char* name : {trace::folder_variable, trace::counters_variable, trace::cupti_variable,
                             trace::injection_variable, trace::line_buffer_variable, trace::python_variable})
      need(name, false, own_value(name));
  }
  errno = saved_errno;
}

bool defines(string_view entry, string_view name) {
  return entry.starts_with(name) && entry.size() > name.size() && entry[name.size()] == '=';
}

// The loader heeds the last of two.
const char* value_in(Strings environment, string_view name) {
  const char* value = nullptr;
  for (; environment && *environment; ++environment) {
    if (defines(*environment, name)) value = *environment + name.size() + 1;
  }
  return value;
}

bool is_met(const Needed& needed, Strings environment) {
  const char* value = value_in(environment, needed.name);
  return value && (!needed.is_item || string_view(value).find(needed.value) != string_view::npos);
}

// A loader that cannot load the runtime complains or gives up: one in a container, of 32 bits, or musl's.
bool can_preload(const char* program) {
  if (syscall(SYS_faccessat, AT_FDCWD, own_file, R_OK) != 0) return false;  // as after a chroot
  const char* slash = program ? std::strrchr(program, '/') : nullptr;
  for (const char* name : {"apptainer", "singularity", "shifter", "enroot", "ch-run", "bwrap", "chroot"}) {
    if (program && std::strcmp(slash ? slash + 1 : program, name) == 0) return false;
  }
  const long file = slash ? syscall(SYS_openat, AT_FDCWD, program, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (file < 0) return true;
  char bytes[1024];  // The loader's name follows the program headers.
  const string_view start(bytes, std::max(syscall(SYS_pread64, file, bytes, sizeof bytes, 0), 0L));
  syscall(SYS_close, file);
  return start.size() <= EI_CLASS || !start.starts_with(ELFMAG) ||
         (start[EI_CLASS] == ELFCLASS64 && start.find("ld-musl") == string_view::npos);
}

// The room for what is missing, as "NAME=LIST:ITEM"; 0 if nothing is to be put back.
size_t missing_bytes(const char* program, Strings environment) {
  const char* folder = value_in(environment, trace::folder_variable);
  if (folder && !*folder) return 0;  // The job's way to run a program unrecorded.
  size_t bytes = 0;
  for (const Needed& needed : std::span(needs.data(), need_count)) {
    if (is_met(needed, environment)) continue;
    const char* list = value_in(environment, needed.name);
    bytes += std::strlen(needed.name) + std::strlen(list ? list : "") + needed.value.size() + sizeof "=:";
  }
  const int saved_errno = errno;
  const bool is_wanted = bytes > 0 && can_preload(program);
  errno = saved_errno;
  return is_wanted ? bytes : 0;
}

// Calls `start` with the environment itself, or with a mended copy.
template <typename Start>
auto with_needs(const char* program, Strings environment, Start start) {
  const size_t bytes = missing_bytes(program, environment);
  size_t count = 0;
  while (bytes > 0 && environment && environment[count]) ++count;
  const size_t list_bytes = (count + needs.size() + 1) * sizeof(char*);
  if (bytes == 0 || bytes + list_bytes > most_stack_bytes) return start(environment);
  auto** const entries = static_cast<char**>(alloca(list_bytes));
  char* text = static_cast<char*>(alloca(bytes));
  char** end = std::copy_n(environment, count, entries);
  for (const Needed& needed : std::span(needs.data(), need_count)) {
    if (is_met(needed, environment)) continue;
    const char* list = value_in(environment, needed.name);
    end = std::remove_if(entries, end, [&](const char* entry) { return defines(entry, needed.name); });
    *end++ = text;
    text = append(append(text, needed.name), "=");
    if (list && *list) text = append(append(text, list), ":");
    text = append(text, needed.value);
    *text++ = '\0';
  }
  *end = nullptr;
  return start(entries);
}

// system and popen take no environment, and changing the job's would race with its threads. So their shell
// exports what is missing.
template <typename Start>
auto with_exports(const char* line, Start start) {
  return with_needs(nullptr, environ, [&](Strings entries) {
    if (!line || entries == environ) return start(line);
    constexpr string_view before = "export '";
    constexpr string_view after = "'; ";
    const size_t bytes =
        missing_bytes(nullptr, environ) + need_count * (before.size() + after.size()) + std::strlen(line) + 1;
    if (bytes > most_stack_bytes) return start(line);
    char* const whole = static_cast<char*>(alloca(bytes));
    char* end = whole;
    for (const Needed& needed : std::span(needs.data(), need_count)) {
      if (is_met(needed, environ)) continue;
      const char* value = value_in(entries, needed.name);
      if (std::strchr(value, '\'')) return start(line);
      end = append(append(append(append(append(end, before), needed.name), "="), value), after);
    }
    *append(end, line) = '\0';
    return start(whole);
  });
}

// Calls `start` with execl's arguments as a list. `rest` then stands after their null.
template <typename Start>
int with_arguments(const char* first, va_list& rest, Start start) {
  va_list ahead;
  va_copy(ahead, rest);
  size_t count = 1;
  for (const char* argument = first; argument; argument = va_arg(ahead, const char*)) ++count;
  va_end(ahead);
  auto** const arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
  return start(arguments);
}

}  // namespace
}  // namespace perfcast::runtime

using namespace perfcast::runtime;

// libc's own calls among these bypass the loader, so each needs a wrapper.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,cert-dcl50-cpp,modernize-avoid-variadic-functions)
extern "C" {

[[gnu::visibility("default")]] int execve(const char* path, Strings words, Strings environment) noexcept {
  note_step_start(words);
  const int result =
      with_needs(path, environment, [&](Strings all) { return PERFCAST_REAL(execve)(path, words, all); });
  note_failed_start();
  return result;
}

[[gnu::visibility("default")]] int execvpe(const char* file, Strings words, Strings environment) noexcept {
  return with_needs(file, environment, [&](Strings all) { return PERFCAST_REAL(execvpe)(file, words, all); });
}

[[gnu::visibility("default")]] int fexecve(int file, Strings words, Strings environment) noexcept {
  return with_needs(nullptr, environment,
                    [&](Strings all) { return PERFCAST_REAL(fexecve)(file, words, all); });
}

[[gnu::visibility("default")]] int execv(const char* path, Strings words) noexcept {
  return with_needs(path, environ, [&](Strings all) {
    return all == environ ? PERFCAST_REAL(execv)(path, words) : PERFCAST_REAL(execve)(path, words, all);
  });
}

[[gnu::visibility("default")]] int execvp(const char* file, Strings words) noexcept {
  return with_needs(file, environ, [&](Strings all) {
    return all == environ ? PERFCAST_REAL(execvp)(file, words) : PERFCAST_REAL(execvpe)(file, words, all);
  });
}

[[gnu::visibility("default")]] int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_arguments(first, rest, [&](Strings words) { return execv(path, words); });
  va_end(rest);
  return result;
}

[[gnu::visibility("default")]] int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_arguments(first, rest, [&](Strings words) { return execvp(file, words); });
  va_end(rest);
  return result;
}

[[gnu::visibility("default")]] int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      with_arguments(first, rest, [&](Strings words) { return execve(path, words, va_arg(rest, Strings)); });
  va_end(rest);
  return result;
}

[[gnu::visibility("default")]] int posix_spawn(pid_t* child, const char* path,
                                               const posix_spawn_file_actions_t* actions,
                                               const posix_spawnattr_t* attributes, Strings words,
                                               Strings environment) {
  return with_needs(path, environment, [&](Strings all) {
    return PERFCAST_REAL(posix_spawn)(child, path, actions, attributes, words, all);
  });
}

[[gnu::visibility("default")]] int posix_spawnp(pid_t* child, const char* file,
                                                const posix_spawn_file_actions_t* actions,
                                                const posix_spawnattr_t* attributes, Strings words,
                                                Strings environment) {
  return with_needs(file, environment, [&](Strings all) {
    return PERFCAST_REAL(posix_spawnp)(child, file, actions, attributes, words, all);
  });
}

[[gnu::visibility("default")]] int system(const char* line) {
  return with_exports(line, [](const char* whole) { return PERFCAST_REAL(system)(whole); });
}

[[gnu::visibility("default")]] FILE* popen(const char* line, const char* mode) {
  return with_exports(line, [&](const char* whole) { return PERFCAST_REAL(popen)(whole, mode); });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,cert-dcl50-cpp,modernize-avoid-variadic-functions)
