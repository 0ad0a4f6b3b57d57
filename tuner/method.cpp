#include "tuner/method.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace perfcast::tuner {

std::vector<std::string> method_names() { return {"blend", "ranking", "regression", "process", "random"}; }

Method method_named(std::string_view name) {
  const std::vector<std::string> names = method_names();
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Method>(found - names.begin());
  throw base::BadInput(fmt::format("there is no strategy {}", name),
                       fmt::format("choose from: {}", fmt::join(names, ", ")));
}

}  // namespace perfcast::tuner
