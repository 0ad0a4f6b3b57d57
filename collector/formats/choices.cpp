#include "collector/formats/choices.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"
#include "base/time_unit.h"

namespace perfcast::collector {

ImportChoices choices_from(const std::optional<std::string>& metric, const std::optional<std::string>& unit,
                           const std::optional<std::string>& columns) {
  ImportChoices choices{.metric = metric, .unit = base::unit_named(unit.value_or(""))};
  if (unit && !choices.unit) {
    throw base::BadInput(fmt::format("--unit: {} is no unit of time", base::excerpt(*unit)),
                         "give ns, us, ms, s, min, h or d");
  }
  for (const std::string& name : base::split(columns.value_or(""), ','))
    choices.columns.emplace_back(base::trimmed(name));
  return choices;
}

}  // namespace perfcast::collector
