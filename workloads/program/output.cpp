#include "workloads/program/output.h"

#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "workloads/distributed/world.h"

namespace perfcast::workloads {

void print_once(const std::string& text) {
  if (my_rank() == 0 && (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) != 0)) {
    throw base::Error(fmt::format("cannot write the result: {}", std::strerror(errno)));
  }
}

void warn_once(const std::string& sentence) {
  if (my_rank() == 0) fmt::print(stderr, "warning: {}\n", sentence);
}

Json& Json::add(std::string_view name, double value) {
  return add_spelt(name, std::isfinite(value) ? fmt::format("{}", value) : "null");
}

Json& Json::add(std::string_view name, std::string_view word) {
  return add_spelt(name, fmt::format("\"{}\"", word));
}

Json& Json::add(std::string_view name, const Json& object) {
  return add_spelt(name, "{" + object.fields_ + "}");
}

Json& Json::add(std::string_view name, const std::vector<Json>& objects) {
  std::string list;
  for (const Json& object : objects) list += (list.empty() ? "{" : ", {") + object.fields_ + "}";
  return add_spelt(name, "[" + list + "]");
}

std::string Json::line() const { return "{" + fields_ + "}\n"; }

Json& Json::add_spelt(std::string_view name, std::string_view value) {
  fields_ += fmt::format("{}\"{}\": {}", fields_.empty() ? "" : ", ", name, value);
  return *this;
}

}  // namespace perfcast::workloads
