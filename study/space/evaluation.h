// An expression's syntax tree, and its value for given parameters.
#pragma once

#include <optional>

#include "study/space/expression.h"
#include "study/space/fraction.h"

namespace perfcast::study {

using Operand = std::variant<Fraction, std::string, Expression::Unknown>;

struct Expression::Node {
  enum class Kind { constant, name, group, call, power, sign, arithmetic, comparison, negation, all, any };

  Kind kind = Kind::constant;
  Operand value = Unknown();
  std::string name;
  std::vector<Node> operands;
  std::vector<std::string> operators;
};

// A word that spells a number, true or false counts as a number beside one.
std::optional<Fraction> number_in(const Operand& value);

// What is computed from an unknown value is unknown. Truth has three values, as in Kleene's logic and in SQL.
// Throws BadInput for arithmetic on a word.
class Evaluation {
 public:
  using Node = Expression::Node;

  explicit Evaluation(const Expression::Lookup& lookup) : lookup_(lookup) {}

  std::optional<Fraction> number(const Node& node);
  std::optional<bool> truth(const Node& node);

  bool divided_by_zero() const { return divided_by_zero_; }
  // The last name that had no value.
  const std::string& unknown_name() const { return unknown_name_; }

 private:
  Operand value(const Node& node);
  Operand named(const std::string& name);
  std::optional<Fraction> calculate(const Node& node);
  Fraction apply(const std::string& sign, const Fraction& a, const Fraction& b);
  std::optional<bool> compare(const Node& node);
  std::optional<bool> is_among(const Operand& wanted, const Node& list);
  std::optional<bool> truth_if_reached(const Node& node);

  const Expression::Lookup& lookup_;
  bool divided_by_zero_ = false;
  std::string unknown_name_;
};

}  // namespace perfcast::study
