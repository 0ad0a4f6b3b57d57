// The answer of a probe that another process has made, as `predict --json` prints it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "forecast/probe/probe.h"

namespace perfcast::forecast {

// Its time, its memory and what it says of them, but not its phases or files. Throws nlohmann's exceptions.
Probed probed_from(const nlohmann::json& said);

}  // namespace perfcast::forecast
