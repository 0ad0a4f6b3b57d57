// The probe of a program that has no model: it projects the job's end from its own first moments.
#pragma once

#include <optional>

#include "forecast/probe/probe.h"
#include "forecast/progress/projection.h"

namespace perfcast::forecast {

struct FirstRun {
  Probed probed;
  std::optional<Projection> projection;  // none if the job ran to its end
};

// `insists` watches for all of `options.longest_seconds` rather than give up early. Throws Error, with the
// reason, where nothing can be projected; and JobFailed and Interrupted.
FirstRun probe_first_run(const ProbeOptions& options, const ProjectionOptions& projecting, bool insists);

}  // namespace perfcast::forecast
