// A configuration as numbers, the parameters that are present in it, and the rules that it must obey.
#pragma once

#include <limits>
#include <random>

#include "study/space/parameter.h"

namespace perfcast::study {

// A value for each parameter of its space. An absent one has its resting value, so that one configuration is
// one point.
using Point = std::vector<double>;
using Random = std::mt19937_64;

// Only in a point that is still being made.
inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

struct Rule {
  std::vector<size_t> uses;  // the parameters that it reads
  // Also where that depends on a parameter that is absent or has no value yet.
  std::function<bool(const std::vector<Parameter>&, const Point&)> holds;
  std::vector<size_t> tests;  // those by which it chooses among alternatives
  // Values of one parameter that are worth a try, as the 0 of momentum == 0, which no draw would hit.
  std::function<std::vector<double>(const std::vector<Parameter>&, const Point&, size_t)> solutions;
};

// The first; null if all hold.
const Rule* broken_rule(const std::vector<Rule>& rules, const std::vector<Parameter>& parameters,
                        const Point& point);

bool is_present(const std::vector<Parameter>& parameters, const Point& point, size_t index);
// With each absent parameter at its resting value.
Point settled(const std::vector<Parameter>& parameters, Point point);

// A parameter's value in an expression. An absent one is unknown, unless its `otherwise` is a number.
Expression::Lookup lookup_in(const std::vector<Parameter>& parameters, const Point& point);

// Those parameters and all that their conditions read, each after those on which it depends.
std::vector<size_t> parents_first(const std::vector<Parameter>& parameters,
                                  const std::vector<size_t>& indices);

}  // namespace perfcast::study
