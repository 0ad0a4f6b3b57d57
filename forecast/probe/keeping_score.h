// Sets a probe's answer right by the program's record, and keeps it for the run that follows.
#pragma once

#include "forecast/history/history.h"
#include "forecast/probe/probe.h"

namespace perfcast::forecast {

void calibrate_and_keep(const History& history, const std::string& key, const ProbeOptions& options,
                        Probed& probed);

}  // namespace perfcast::forecast
