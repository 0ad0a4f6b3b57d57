// Loads the library of instrument/python/ where the process is an interpreter that it can follow.
#include <dlfcn.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/recorder.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/interpreter.h"

// Null unless the program has CPython in it.
extern "C" [[gnu::weak, gnu::visibility("default")]] const char* Py_GetVersion();

namespace perfcast::runtime {
namespace {

using std::string_view;

string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

// The stable interface does not hold where Python has no lock.
bool is_supported(const char* version) {
  constexpr long oldest_minor = 9;
  return std::strncmp(version, "3.", 2) == 0 && std::strtol(version + 2, nullptr, 10) >= oldest_minor &&
         !std::strstr(version, "free-threading");
}

// With -x it drops a script's first line, which we would run. With another allocator it would free our hook
// wrongly, and abort.
bool has_unsupported_option(char** arguments) {
  for (char** word = arguments + 1; *word && **word == '-'; ++word) {
    const string_view option = *word;
    const size_t valued = option.find_first_of("XWcm");
    if (option.find('x') < valued) return true;
    if (valued == string_view::npos) continue;
    if (option[valued] == 'c' || option[valued] == 'm') break;
    const char* value = valued + 1 == option.size() && word[1] ? *++word : *word + valued + 1;
    if (option[valued] == 'X' && string_view(value).starts_with("dev")) return true;
  }
  const string_view allocator = variable("PYTHONMALLOC");
  return !variable("PYTHONDEVMODE").empty() || allocator.ends_with("debug") || allocator == "mimalloc";
}

void load_python_library(char** arguments) {
  Dl_info runtime{};
  if (!Py_GetVersion || variable(trace::python_variable) == "off" || !is_supported(Py_GetVersion()) ||
      has_unsupported_option(arguments) || dladdr(reinterpret_cast<void*>(is_supported), &runtime) == 0)
    return;
  const auto folder_length = static_cast<int>(string_view(runtime.dli_fname).rfind('/') + 1);
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%.*s%s", folder_length, runtime.dli_fname, trace::python_library);
  if (!dlopen(path, RTLD_NOW)) dlerror();
}

// It is one of multiprocessing's fresh interpreters, which has the environment of a rank and may be none.
bool is_python_helper(char** arguments) {
  for (char** word = arguments; *word; ++word) {
    if (string_view(*word).starts_with("from multiprocessing.")) return true;
  }
  return false;
}

[[gnu::constructor]] void on_python_start(int /*count*/, char** arguments) {
  const int saved_errno = errno;
  if (wanted()) {
    if (string_view(program_invocation_short_name).starts_with("python") && !is_python_helper(arguments))
      start_bare_trace();
    load_python_library(arguments);
  }
  errno = saved_errno;
}

}  // namespace
}  // namespace perfcast::runtime
