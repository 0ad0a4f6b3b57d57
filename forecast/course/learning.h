// From a run that has ended, however short, to its course.
#pragma once

#include "collector/profile/traces.h"
#include "models/course.h"

namespace perfcast::forecast {

// It has no phases where nothing in the run shows one.
models::Course course_of(const collector::Timeline& timeline, double seconds);

// Leaves only the values that its extents name.
void keep_named_values(models::Course& course);

}  // namespace perfcast::forecast
