#include "base/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>

#include "base/error.h"

namespace perfcast::base {
namespace {

constexpr std::array<std::string_view, 4> status_names = {"ok", "failed", "timeout", "killed"};

}  // namespace

std::string_view name_of(Status status) { return status_names.at(static_cast<size_t>(status)); }

Status status_named(std::string_view name) {
  const auto* found = std::ranges::find(status_names, name);
  if (found == status_names.end()) throw Error(fmt::format("unknown status \"{}\"", name));
  return static_cast<Status>(found - status_names.begin());
}

std::set<std::string> parameter_names(const std::vector<Run>& runs) {
  std::set<std::string> names;
  for (const Run& run : runs) {
    for (const auto& [name, value] : run.params) names.insert(name);
  }
  return names;
}

std::string new_run_id() {
  static std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace perfcast::base
