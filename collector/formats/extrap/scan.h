// The syntax of Extra-P's three forms. TaLPas is read as JSON Lines.
#pragma once

#include <functional>

#include "collector/formats/extrap/extrap.h"

namespace perfcast::collector {

struct ExtrapVisitor {
  // Whether the values that follow are wanted. Either name may be empty.
  std::function<bool(const std::string& callpath, const std::string& metric, size_t line)> wants;
  // The value is empty where it is no finite number.
  std::function<void(const base::Params& point, std::string_view value, size_t line)> take;
  // A note of a lower bound. May be empty.
  std::function<void(const JsonValue& note)> take_bound;
};

// Throws BadInput.
void scan_extrap(const Source& source, ExtrapForm form, const ExtrapVisitor& visitor);

}  // namespace perfcast::collector
