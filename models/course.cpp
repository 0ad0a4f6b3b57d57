#include "models/course.h"

#include <nlohmann/json.hpp>

namespace perfcast::models {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds them by their arguments.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent, trips, products)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CoursePhase, stage, loop, pause, seconds, entries, iterations, extents,
                                   curve)
// NOLINTEND(misc-use-internal-linkage)

void to_json(nlohmann::json& stored, const Course& course) {
  stored = {{"seconds", course.seconds},
            {"phases", course.phases},
            {"tail", course.tail},
            {"values", course.values}};
}

void from_json(const nlohmann::json& stored, Course& course) {
  course = {stored.at("seconds"), stored.at("phases"), stored.at("tail"), stored.at("values")};
}

}  // namespace perfcast::models
