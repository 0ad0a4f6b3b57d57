// Extra-P's inputs: values of metrics, for call paths, at points whose parameters are all numbers.
#pragma once

#include "collector/formats/run_list.h"

namespace perfcast::collector {

enum class ExtrapForm { text, lines, document };

bool looks_like_extrap_text(const Source& start);

// A run for each value of one metric and one call path. Call paths may or may not include their callees, so
// they are never added up. Throws BadInput, with the choices.
Imported read_extrap(const Source& source, ExtrapForm form, const ImportChoices& choices,
                     const base::Warn& warn);

// The successful runs, as text or lines. Parameters that Extra-P cannot take name the call paths. Throws
// BadInput where Extra-P would refuse the result.
std::string format_extrap(std::vector<Run> runs, ExtrapForm form, const std::string& metric,
                          const base::Warn& warn);

}  // namespace perfcast::collector
