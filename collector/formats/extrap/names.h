// Users' words as Extra-P's names, which end at a space and split at "->".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/run.h"

namespace perfcast::collector {

// With %XX for each byte but letters, digits, _ . and a - that does not lead. So it is no formula either.
std::string to_extrap_name(std::string_view word);
std::string from_extrap_name(std::string_view name);

// "layout=rows,solver=cg"
std::string callpath_of(const base::Params& words);
// Nothing for any other call path.
std::optional<base::Params> words_in_callpath(std::string_view callpath);

}  // namespace perfcast::collector
