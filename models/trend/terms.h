// The terms whose weighted sum is the trend, and what is believed of each weight beforehand.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/data/encoding.h"
#include "models/data/sample.h"

namespace perfcast::models {

// A function of one column, 0 where that is NaN. Only a line and a plain number go on beyond the
// trained range.
struct Factor {
  enum class Shape {
    line,     // the value itself
    bounded,  // value / at, held within -1 and 1
    step,     // 1 above `at`, else 0
    level,    // 1 at `at`, else 0
    plain,  // the number itself, times ln 2 and less its middle: `at` (e^value - 1) - `mirror` (e^-value - 1)
  };

  size_t column = 0;
  Shape shape = Shape::line;
  double at = 0;
  double mirror = 0;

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
  // Terms with 0 here add up to the logarithm of a product of powers. Those with another number add up to
  // that of a further summand's ratio to it.
  size_t summand = 0;
  double start = 0;  // the coefficient from which a fit sets out

  double value(RowView row) const;
  bool is(Factor::Shape shape) const { return factors.size() == 1 && factors[0].shape == shape; }
  bool is_line() const { return is(Factor::Shape::line); }
  // Whether it is a power or an exponential of the column.
  bool grows_with(size_t column) const {
    return (is_line() || is(Factor::Shape::plain)) && factors[0].column == column;
  }
};

inline constexpr size_t most_summands = 3;

// The logarithm of exp(sum 0) (1 + exp(sum 1)) (1 + exp(sum 2)), where a summand without terms is left out.
// `slopes` gets its derivative by each coefficient.
double log_of_terms(const std::vector<Term>& terms, std::span<const double> coefficients, RowView row,
                    std::vector<double>* slopes = nullptr);

// The column from -1 to 1 over its trained range, or from 0 to 1 if it marks a word or an absence.
Factor bounded_factor(size_t column, const Encoding& encoding);

// Its coefficient is the time's doublings for each unit of the number. None where that would overflow.
std::optional<Factor> plain_factor(size_t column, const Encoding& encoding);

// Whether the column's numbers are small and whole, and no powers of two, as a size's logarithm is.
bool may_be_logarithm(size_t column, const Dataset& sample, const Encoding& encoding);

// Whether loops would make the term's coefficient a whole number.
bool is_exponent(const Term& term, const Encoding& encoding);

Term intercept_term();
// A term whose coefficient is up to the data.
Term free_term(const Factor& factor, const Encoding& encoding);
// The term with a given coefficient.
Term fixed(Term term, double coefficient);
// A power of a column with a given exponent.
Term fixed_term(size_t column, double exponent);

// What a power law misses: curvature, interactions, and effects of single values of a number.
std::vector<Term> bend_terms(const Dataset& sample, const Encoding& encoding);

}  // namespace perfcast::models
