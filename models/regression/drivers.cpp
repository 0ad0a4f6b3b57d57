#include "models/regression/drivers.h"

#include <algorithm>
#include <cmath>

#include "models/data/folds.h"

namespace perfcast::models {
namespace {

// Enough trades to know a share within a few hundredths.
constexpr size_t trades = 1000;
// Fewer where each costs a prediction by every draw of a bridge.
constexpr size_t variations = 60;
// A power that explains less of an input's effect would mislead.
constexpr double least_explained = 0.5;

// The trend's own exponent, since that is what goes on beyond the data.
double exponent_of(size_t column, const Encoding& encoding, const Trend& trend) {
  const Domain& domain = encoding.domain_of(column);
  // A count that may be 0 is a power from its first step on; a flag is none.
  const bool is_count = domain.min == 0 && domain.max > 2 * domain.knee;
  if (encoding.columns[column].kind != Column::Kind::number || !(domain.min > 0 || is_count)) return NAN;
  // Of a sum, that of the steeper summand, which wins in the end.
  double exponent = NAN;
  for (size_t place = 0; place < trend.terms.size(); ++place) {
    const Term& term = trend.terms[place];
    if (!term.is_line() || term.factors[0].column != column) continue;
    exponent =
        term.summand == 0 ? trend.coefficients[place] : exponent + std::max(0.0, trend.coefficients[place]);
  }
  return exponent;
}

// Each row, and later the same again, takes from another the columns of the input that starts at `first`.
Driver trade(const std::vector<FeatureRow>& rows, size_t distinct, const Encoding& encoding, size_t first,
             const std::vector<double>& before, const PredictLogSeconds& predict, double exponent) {
  const size_t last = encoding.end_of_input(first);
  std::vector<FeatureRow> traded = rows;
  for (size_t index = 0; index < rows.size(); ++index) {
    const FeatureRow& other = rows[(index + 1 + index / distinct) % distinct];
    for (size_t column = first; column < last; ++column) traded[index][column] = other[column];
  }
  const std::vector<double> after = predict(traded);
  double squares = 0;  // of the moves in log seconds
  double along = 0;
  double change_squares = 0;
  for (size_t index = 0; index < rows.size(); ++index) {
    const double move = after[index] - before[index];
    squares += move * move;
    const double change = traded[index][first] - rows[index][first];
    if (std::isnan(change)) continue;
    along += move * change;
    change_squares += change * change;
  }
  const bool is_power = along * exponent > 0 && along * along >= least_explained * squares * change_squares;
  return {encoding.domain_of(first).input, squares, is_power ? exponent : NAN};
}

// Takes each one's squares as its share.
std::vector<Driver> ranked(std::vector<Driver> drivers) {
  double total = 0;
  for (const Driver& driver : drivers) total += driver.share;
  for (Driver& driver : drivers) driver.share = total > 0 ? driver.share / total : 0;
  std::ranges::sort(drivers, std::greater{}, &Driver::share);
  return drivers;
}

std::vector<Value> values_of(const Domain& domain, const std::vector<Question>& questions) {
  std::vector<Value> values(domain.words.begin(), domain.words.end());
  if (domain.has_numbers) values.insert(values.end(), {domain.min, domain.max});
  for (const Question& question : questions) {
    if (const Value* value = find_value(question.inputs, domain.input)) values.push_back(*value);
  }
  return values;
}

Driver vary(const Domain& domain, const std::vector<Question>& questions, const std::vector<double>& before,
            const PredictQuestions& log_seconds_of) {
  const std::vector<Value> values = values_of(domain, questions);
  const std::vector<size_t> order = shuffled_indices(values.size(), 0);
  std::vector<Question> varied = questions;
  for (size_t index = 0; index < varied.size(); ++index)
    varied[index].inputs[domain.input] = values[index < 2 ? index : order[index % order.size()]];
  const std::vector<double> after = log_seconds_of(varied);
  double squares = 0, along = 0, change_squares = 0;
  for (size_t index = 0; index < varied.size(); ++index) {
    const double move = after[index] - before[index];
    squares += move * move;
    const auto* from = std::get_if<double>(find_value(questions[index].inputs, domain.input));
    const auto* to = std::get_if<double>(&varied[index].inputs[domain.input]);
    if (from == nullptr || to == nullptr || domain.knee > 0) continue;
    along += move * std::log(*to / *from);
    change_squares += std::pow(std::log(*to / *from), 2);
  }
  const bool is_power = along * along > least_explained * squares * change_squares;
  return {domain.input, squares, is_power ? along / change_squares : NAN};
}

}  // namespace

std::vector<Driver> find_drivers(std::vector<FeatureRow> rows, const Encoding& encoding, const Trend& trend,
                                 const PredictLogSeconds& predict) {
  const size_t distinct = std::min(rows.size(), trades);
  rows.resize(std::min(trades, distinct * (distinct - 1)));
  for (size_t index = distinct; index < rows.size(); ++index) rows[index] = rows[index % distinct];
  const std::vector<double> before = predict(rows);

  std::vector<Driver> drivers;
  for (size_t first = 0; first < encoding.columns.size(); first = encoding.end_of_input(first))
    drivers.push_back(
        trade(rows, distinct, encoding, first, before, predict, exponent_of(first, encoding, trend)));
  return ranked(std::move(drivers));
}

std::vector<Driver> find_drivers(const std::vector<Example>& examples, const std::vector<Domain>& domains,
                                 const PredictQuestions& log_seconds_of) {
  const std::vector<size_t> order = shuffled_indices(examples.size(), 0);
  std::vector<Question> questions(variations);
  for (size_t index = 0; index < variations; ++index)
    questions[index].inputs = restricted(examples[order[index % order.size()]].question.inputs, domains);
  const std::vector<double> before = log_seconds_of(questions);
  std::vector<Driver> drivers;
  for (const Domain& domain : domains) {
    if (domain.varies()) drivers.push_back(vary(domain, questions, before, log_seconds_of));
  }
  return ranked(std::move(drivers));
}

}  // namespace perfcast::models
