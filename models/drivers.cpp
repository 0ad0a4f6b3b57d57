#include "models/drivers.h"

#include <algorithm>
#include <cmath>

namespace perfcast::models {
namespace {

// Enough trades to know a share within a few hundredths.
constexpr size_t trades = 1000;
// A power that explains less of an input's effect would mislead.
constexpr double least_explained = 0.5;

struct Effect {
  double squares = 0;  // of the moves in log seconds
  double exponent = NAN;
};

// The trend's own exponent, since that is what goes on beyond the data.
double exponent_of(size_t column, const Encoding& encoding, const Trend& trend) {
  const Domain& domain = encoding.domain_of(column);
  // A count that may be 0 is a power from its first step on; a flag is none.
  const bool is_count = domain.min == 0 && domain.max > 2 * domain.knee;
  if (encoding.columns[column].kind != Column::Kind::number || !(domain.min > 0 || is_count)) return NAN;
  for (size_t term = 0; term < trend.terms.size(); ++term) {
    if (trend.terms[term].is_line() && trend.terms[term].factors[0].column == column)
      return trend.coefficients[term];
  }
  return NAN;
}

// Each row, and later the same again, takes the columns from `first` to `last` from another.
Effect trade(const std::vector<Row>& rows, size_t distinct, size_t first, size_t last,
             const std::vector<double>& before, const PredictLogSeconds& predict, double exponent) {
  std::vector<Row> traded = rows;
  for (size_t index = 0; index < rows.size(); ++index) {
    const Row& other = rows[(index + 1 + index / distinct) % distinct];
    for (size_t column = first; column < last; ++column) traded[index][column] = other[column];
  }
  const std::vector<double> after = predict(traded);
  Effect effect;
  double along = 0;
  double change_squares = 0;
  for (size_t index = 0; index < rows.size(); ++index) {
    const double move = after[index] - before[index];
    effect.squares += move * move;
    const double change = traded[index][first] - rows[index][first];
    if (std::isnan(change)) continue;
    along += move * change;
    change_squares += change * change;
  }
  if (along * exponent > 0 && along * along >= least_explained * effect.squares * change_squares) {
    effect.exponent = exponent;
  }
  return effect;
}

}  // namespace

std::vector<Driver> find_drivers(std::vector<Row> rows, const Encoding& encoding, const Trend& trend,
                                 const PredictLogSeconds& predict) {
  const size_t distinct = std::min(rows.size(), trades);
  rows.resize(std::min(trades, distinct * (distinct - 1)));
  for (size_t index = distinct; index < rows.size(); ++index) rows[index] = rows[index % distinct];
  const std::vector<double> before = predict(rows);

  std::vector<Driver> drivers;
  double total = 0;
  for (size_t first = 0, last = 0; first < encoding.columns.size(); first = last) {
    while (last < encoding.columns.size() && encoding.columns[last].domain == encoding.columns[first].domain)
      ++last;
    const Effect effect =
        trade(rows, distinct, first, last, before, predict, exponent_of(first, encoding, trend));
    drivers.push_back({encoding.domain_of(first).input, effect.squares, effect.exponent});
    total += effect.squares;
  }
  for (Driver& driver : drivers) driver.share = total > 0 ? driver.share / total : 0;
  std::ranges::sort(drivers, std::greater{}, &Driver::share);
  return drivers;
}

}  // namespace perfcast::models
