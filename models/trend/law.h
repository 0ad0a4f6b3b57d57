// Chooses the form of a trend of parameters: a product of powers, or one with exponentials, or a sum of two.
#pragma once

#include <optional>
#include <vector>

#include "models/data/encoding.h"
#include "models/data/sample.h"
#include "models/trend/solver.h"

namespace perfcast::models {

// The chance, before any time is seen, that the time is an exponential of the column and not a power.
double chance_of_exponential(size_t column, const Dataset& sample, const Encoding& encoding);

// The solution with each power that fits better as an exponential replaced by it.
TrendSolution with_exponentials(TrendSolution powers, const Dataset& sample, const Encoding& encoding);

struct SummedLaw {
  TrendSolution solution;
  double cost = 0;  // the deviance that its second summand must save
};

// Sums of the solution's product and a second one, such as a n^2 steps + b n^3. With a column, only those
// in which the second is steeper in that one, and has its own exponents for the others.
std::vector<SummedLaw> find_sums(const TrendSolution& product, const Dataset& sample,
                                 const Encoding& encoding,
                                 std::optional<size_t> steeper_column = std::nullopt);

}  // namespace perfcast::models
