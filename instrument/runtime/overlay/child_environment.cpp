#include "instrument/runtime/overlay/child_environment.h"

#include <alloca.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "instrument/runtime/overlay/scope.h"
#include "instrument/trace/environment.h"

namespace perfcast::overlay {
namespace {

constexpr size_t max_variables = 32;  // far more than Perfcast defines

// A variable that is a list, and the items that it must hold.
struct List {
  std::string_view name;
  std::string_view separators;
  Path items;  // separated by colons
};

struct Inheritance {
  std::array<List, 2> lists{{{"LD_PRELOAD", ": "}, {"LD_LIBRARY_PATH", ":;"}}};
  std::array<char*, max_variables> variables{};
  size_t count = 0;
};

std::span<char* const> entries_of(char* const* environment) {
  size_t count = 0;
  while (environment && environment[count]) ++count;
  return {environment, count};
}

std::string_view name_of(std::string_view entry) { return take_word(entry, "="); }

// Of several, the loader takes the last.
char* find_entry(std::span<char* const> entries, std::string_view name) {
  char* found = nullptr;
  for (char* entry : entries) {
    if (name_of(entry) == name) found = entry;
  }
  return found;
}

std::string_view value_of(const char* entry) { return entry ? after(entry, name_of(entry).size() + 1) : ""; }

bool read_inheritance(Inheritance& result) {
  if (!scope().active) return true;
  const auto entries = entries_of(environ);
  for (const char* entry : entries) {
    if (!name_of(entry).starts_with("PERFCAST_") || result.count == max_variables) continue;
    if (char* copy = strdup(entry)) result.variables[result.count++] = copy;
  }
  auto& [preload, search] = result.lists;
  Dl_info self{};
  dladdr(&result, &self);
  for (std::string_view rest = value_of(find_entry(entries, preload.name)); !rest.empty();) {
    const std::string_view library = take_word(rest, preload.separators);
    const std::string_view name = last_name(library);
    if (name != trace::runtime_library && name != trace::overlay_library) continue;
    preload.items.append(library).append(":");
    if (name == library && self.dli_fname) search.items.assign(parent_of(self.dli_fname));
  }
  return true;
}

const Inheritance& inheritance() {
  static Inheritance result;
  [[maybe_unused]] static const bool known = read_inheritance(result);
  return result;
}

[[gnu::constructor]] void read_inheritance_at_load() { inheritance(); }

bool holds(std::string_view value, const List& list, std::string_view item) {
  while (!value.empty()) {
    if (take_word(value, list.separators) == item) return true;
  }
  return false;
}

// Writes NAME=value at `text`, with the missing items after the job's own, and returns its end.
char* write_list(const List& list, std::string_view value, char* text) {
  const auto write = [&](std::string_view part) { text = std::ranges::copy(part, text).out; };
  write(list.name);
  write("=");
  write(value);
  for (std::string_view rest = list.items.view(); !rest.empty();) {
    const std::string_view item = take_word(rest, ":");
    if (holds(value, list, item)) continue;
    if (text[-1] != '=') write(":");
    write(item);
  }
  *text = '\0';
  return text + 1;
}

size_t slots_for(std::span<char* const> entries) {
  return entries.size() + inheritance().count + inheritance().lists.size() + 1;
}

}  // namespace

size_t repair_bytes(char* const* environment) {
  const auto entries = entries_of(environment);
  size_t bytes = slots_for(entries) * sizeof(char*);
  for (const List& list : inheritance().lists) {
    bytes += list.name.size() + value_of(find_entry(entries, list.name)).size() + list.items.view().size() +
             sizeof "=:";
  }
  return bytes;
}

char** repair_environment(char* const* environment, void* memory) {
  const auto entries = entries_of(environment);
  char** const result = static_cast<char**>(memory);
  char** end = std::ranges::copy(entries, result).out;
  const auto set = [&](char* entry) {
    end = std::remove_if(result, end, [&](const char* other) { return name_of(other) == name_of(entry); });
    *end++ = entry;
  };
  char* text = reinterpret_cast<char*>(result + slots_for(entries));
  for (const List& list : inheritance().lists) {
    if (list.items.view().empty()) continue;
    char* const entry = text;
    text = write_list(list, value_of(find_entry(entries, list.name)), entry);
    set(entry);
  }
  for (char* entry : std::span(inheritance().variables.data(), inheritance().count)) {
    if (name_of(entry) == trace::overlay_variable || !find_entry(entries, name_of(entry))) set(entry);
  }
  *end = nullptr;
  return result;
}

bool repair_own_environment() {
  void* memory = alloca(repair_bytes(environ));
  for (const char* entry : entries_of(repair_environment(environ, memory))) {
    const char* present = find_entry(entries_of(environ), name_of(entry));
    const bool ours = name_of(entry).starts_with("LD_") || name_of(entry).starts_with("PERFCAST_");
    if (!ours || (present && std::strcmp(present, entry) == 0)) continue;
    if (setenv(Path(name_of(entry)).c_str(), std::strchr(entry, '=') + 1, 1) < 0) return false;
  }
  return true;
}

}  // namespace perfcast::overlay
