#include "active_learning/aim.h"

#include <fmt/format.h>

#include <sstream>

#include "base/error.h"
#include "base/number.h"

namespace perfcast::active_learning {
namespace {

size_t place_of(const std::string& name, const study::Space& space) {
  std::vector<std::string> sizes;
  for (size_t place = 0; place < space.parameters().size(); ++place) {
    const study::Parameter& parameter = space.parameters()[place];
    if (parameter.is_word() || parameter.count() < 2) continue;
    if (parameter.name() == name) return place;
    sizes.push_back(parameter.name());
  }
  throw base::BadInput(fmt::format("--at names {}, which is not a number that the runs may vary", name),
                       sizes.empty() ? "give a parameter several numbers"
                                     : fmt::format("those are: {}", fmt::join(sizes, ", ")));
}

}  // namespace

study::Point Aim::enlarged(study::Point point) const {
  for (const auto& [place, value] : sizes) point[place] = value;
  return point;
}

Aim aim_at_sizes(const std::string& text, const study::Space& space) {
  Aim aim{Aim::Part::larger};
  std::istringstream items(text + ",");
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    const size_t sign = item.find('=');
    const auto value = sign == std::string::npos ? std::nullopt : base::parse_number(item.substr(sign + 1));
    if (!value) {
      throw base::BadInput(fmt::format("--at has \"{}\", which is not NAME=NUMBER", item),
                           "write it as in: --at n=4096,steps=1000");
    }
    aim.sizes[place_of(item.substr(0, sign), space)] = *value;
  }
  return aim;
}

}  // namespace perfcast::active_learning
