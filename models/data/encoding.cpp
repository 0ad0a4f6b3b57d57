#include "models/data/encoding.h"

#include <algorithm>
#include <cmath>

namespace perfcast::models {
namespace {

// Rarer words share no column: an input with more is a name or an id, and would cost a column for each run.
constexpr size_t most_words = 64;

double encode_value(const Column& column, const Domain& domain, const Value* value) {
  if (column.kind == Column::Kind::absent) return value == nullptr ? 1 : 0;
  if (column.kind == Column::Kind::word) {
    const auto* word = std::get_if<std::string>(value);
    return word != nullptr && *word == column.word ? 1 : 0;
  }
  const auto* number = std::get_if<double>(value);
  return number != nullptr ? domain.scaled(*number) - column.middle : NAN;
}

}  // namespace

FeatureRow Encoding::encode(const Inputs& inputs) const {
  FeatureRow row;
  row.reserve(columns.size());
  for (const Column& column : columns) {
    const Domain& domain = domains[column.domain];
    row.push_back(encode_value(column, domain, find_value(inputs, domain.input)));
  }
  return row;
}

size_t Encoding::end_of_input(size_t column) const {
  return std::ranges::upper_bound(columns, columns[column].domain, {}, &Column::domain) - columns.begin();
}

bool Encoding::is_logarithm(size_t column) const {
  return columns[column].kind == Column::Kind::number && domain_of(column).knee == 0;
}

Encoding Encoding::subset(const std::vector<size_t>& kept) const {
  Encoding result;
  for (const size_t column : kept) {
    const Domain& domain = domain_of(column);
    if (result.domains.empty() || result.domains.back().input != domain.input)
      result.domains.push_back(domain);
    result.columns.push_back(columns[column]);
    result.columns.back().domain = result.domains.size() - 1;
  }
  return result;
}

Encoding make_encoding(std::vector<Domain> domains) {
  std::vector<Column> columns;
  for (size_t index = 0; index < domains.size(); ++index) {
    const Domain& domain = domains[index];
    if (!domain.varies()) continue;
    if (domain.has_numbers) {
      const double low = domain.scaled(domain.min);
      const double high = domain.scaled(domain.max);
      if (low < high)
        columns.push_back({.domain = index, .middle = (low + high) / 2, .reach = (high - low) / 2});
    }
    for (size_t word = 0; word < std::min(domain.words.size(), most_words); ++word) {
      columns.push_back({.domain = index, .kind = Column::Kind::word, .word = domain.words[word]});
    }
    if (domain.sometimes_absent) columns.push_back({.domain = index, .kind = Column::Kind::absent});
  }
  return {std::move(domains), std::move(columns)};
}

}  // namespace perfcast::models
