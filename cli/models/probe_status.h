// Shows on standard error how far a long probe has come.
#pragma once

#include "forecast/probe/probe.h"

namespace perfcast::cli {

// As forecast::probe(). A terminal gets one line, which is wiped at the end, and a log a line now and then.
forecast::Probed probe_with_status(const models::Model* model, forecast::ProbeOptions options);

}  // namespace perfcast::cli
