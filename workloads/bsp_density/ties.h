// Repeated values. A density has no finite best fit to them: narrower boxes around a tie always score higher,
// on held-out rows too. So a tie is read as rounding, and undone.
#pragma once

#include <cstdint>

#include "workloads/bsp_density/points.h"

namespace perfcast::workloads::bsp {

// Moves each repeated value to a random place in the stretch that would round to it: halfway to the next
// value on each side, but on one side at most twice as far as on the other. A constant axis stays as it is.
// Gives the number of values moved. It needs all the points.
uint64_t spread_ties(PointSet& points, uint64_t seed, Team& team);

}  // namespace perfcast::workloads::bsp
