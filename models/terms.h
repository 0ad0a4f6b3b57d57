// The terms whose weighted sum is the trend, and what is believed of each weight beforehand.
#pragma once

#include <vector>

#include "models/encoding.h"
#include "models/sample.h"

namespace perfcast::models {

// A function of one column, 0 where that is NaN. Only a line goes on beyond the trained range.
struct Factor {
  enum class Shape {
    line,     // the value itself
    bounded,  // value / at, held within -1 and 1
    step,     // 1 above `at`, else 0
    level,    // 1 at `at`, else 0
  };

  size_t column = 0;
  Shape shape = Shape::line;
  double at = 0;

  double value(RowView row) const;
  auto operator<=>(const Factor&) const = default;
};

// A product of factors; with none, the intercept.
struct Term {
  std::vector<Factor> factors;
  // The normal prior of its coefficient.
  double mean = 0;
  double deviation = 0;
  // Terms of one family above 0 learn their deviations from the data, and from each other.
  size_t family = 0;

  double value(RowView row) const;
  bool is_line() const { return factors.size() == 1 && factors[0].shape == Factor::Shape::line; }
};

// The column from -1 to 1 over its trained range, or from 0 to 1 if it marks a word or an absence.
Factor bounded_factor(size_t column, const Encoding& encoding);

Term intercept_term();
// A term whose coefficient is up to the data.
Term free_term(const Factor& factor, const Encoding& encoding);
// A power of a column with a given exponent.
Term fixed_term(size_t column, double exponent);

// What a power law misses: curvature, interactions, and effects of single values of a number.
std::vector<Term> bend_terms(const Sample& sample, const Encoding& encoding);

}  // namespace perfcast::models
