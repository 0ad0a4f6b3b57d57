// Turns named numbers and words into rows of numeric columns.
#pragma once

#include <string>
#include <vector>

#include "models/data/domain.h"
#include "models/data/sample.h"

namespace perfcast::models {

struct Column {
  enum class Kind {
    number,  // on its domain's scale, from -reach to reach over the trained range; NaN if it is no number
    word,    // 1 for `word`, else 0
    absent,  // 1 where the input is absent, else 0
  };

  size_t domain = 0;
  Kind kind = Kind::number;
  std::string word;
  double middle = 0;
  double reach = 0;
};

struct Encoding {
  std::vector<Domain> domains;
  std::vector<Column> columns;  // only what varied

  FeatureRow encode(const Inputs& inputs) const;
  const Domain& domain_of(size_t column) const { return domains[columns[column].domain]; }
  // An input's columns are adjacent. This is the one after the last of those of the column's input.
  size_t end_of_input(size_t column) const;
  // Whether the column is a plain logarithm, so that its coefficient is an exponent.
  bool is_logarithm(size_t column) const;
  // These columns alone, given in rising order, and their domains.
  Encoding subset(const std::vector<size_t>& kept) const;
};

Encoding make_encoding(std::vector<Domain> domains);

}  // namespace perfcast::models
