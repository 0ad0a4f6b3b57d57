// The course of a job: its phases in order, what each took, and which of the program's values that grows
// with.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace perfcast::models {

// The trips of a loop, as a product of values. One run may fit several products, or none.
struct Extent {
  double trips = 1;
  std::vector<std::vector<std::string>> products;
};

// An outermost loop, with all that it calls, over all its entries.
struct CoursePhase {
  size_t stage = 0;  // of a script's instrumented programs
  std::string loop;
  double pause = 0;  // ahead of it, which no loop explains
  double seconds = 0;
  double entries = 1;
  double iterations = 0;        // 0 if unknown
  std::vector<Extent> extents;  // its own, then those of the busiest nest inside it
  // Shares of its iterations and of its time, both rising and between 0 and 1. Empty for an even pace.
  std::vector<std::pair<double, double>> curve;
};

struct Course {
  double seconds = 0;
  std::vector<CoursePhase> phases;
  double tail = 0;                       // after the last
  std::map<std::string, double> values;  // that the extents name
};

void to_json(nlohmann::json& stored, const Course& course);
void from_json(const nlohmann::json& stored, Course& course);

}  // namespace perfcast::models
