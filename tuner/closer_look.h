// Spends probes' time where it may change the winner: every configuration gets a brief probe, and ever fewer
// of the leaders get longer ones (successive halving; Jamieson and Talwalkar, 2016). Where the machine's
// speed wanders, the leaders are then probed in turns.
#pragma once

#include "study/strategy.h"

namespace perfcast::tuner {

// Of a search's first probe of a configuration.
inline constexpr double glance_closeness = 0.5;

// The standard deviation that a study's probe_scatter() leaves in the logarithm of a probed trial's time.
double wander_of(const study::Trial& trial, double scatter);

// Forecasts that reach below `seconds` and are far vaguer than that of `best`, as of a job that starts
// slowly. The likeliest come first.
std::vector<const study::Trial*> long_shots(const study::History& history, const study::Trial& best,
                                            double seconds);

// The next longer probe that is due; nothing if none is, or all of those are running.
std::optional<study::Request> closer_look(const study::History& history);

// Only one of a trial whose brief probe saw too little, and which may be the best for all that it saw.
std::optional<study::Request> retry_bound(const study::History& history);

}  // namespace perfcast::tuner
