#include "study/space/evaluation.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/input.h"
#include "base/number.h"

namespace perfcast::study {
namespace {

using Kind = Expression::Node::Kind;

bool is_unknown(const Operand& value) { return std::holds_alternative<Expression::Unknown>(value); }

std::optional<Fraction> as_number(const Operand& value) {
  const auto number = number_in(value);
  if (number || is_unknown(value)) return number;
  throw base::BadInput(
      fmt::format("{} is a word, where a number is needed", base::excerpt(std::get<std::string>(value))),
      "compare words with == or !=");
}

std::optional<bool> truth_of(const Operand& value) {
  if (is_unknown(value)) return std::nullopt;
  const auto number = number_in(value);
  return number ? !number->is_zero() : !std::get<std::string>(value).empty();
}

// Two words compare by their letters.
std::optional<bool> relates(std::string_view sign, const Operand& a, const Operand& b) {
  if (is_unknown(a) || is_unknown(b)) return std::nullopt;
  if (sign == "==" || sign == "!=")
    return (a.index() == b.index() ? a == b : number_in(a) == number_in(b)) == (sign == "==");
  const std::partial_ordering order = a.index() == b.index() ? a <=> b : as_number(a) <=> as_number(b);
  return (sign[0] == '<' ? std::is_lt(order) : std::is_gt(order)) || (sign.size() == 2 && std::is_eq(order));
}

}  // namespace

std::optional<Fraction> number_in(const Operand& value) {
  if (const auto* number = std::get_if<Fraction>(&value)) return *number;
  const auto* word = std::get_if<std::string>(&value);
  if (!word) return std::nullopt;
  if (*word == "true" || *word == "True") return Fraction(1);
  if (*word == "false" || *word == "False") return Fraction(0);
  const auto number = base::parse_number(*word);
  return number ? std::optional(Fraction(*number)) : std::nullopt;
}

std::optional<Fraction> Evaluation::number(const Node& node) { return as_number(value(node)); }

std::optional<bool> Evaluation::truth(const Node& node) {
  if (node.kind == Kind::comparison) return compare(node);
  if (node.kind == Kind::group && node.operands.size() == 1) return truth(node.operands[0]);
  if (node.kind == Kind::negation) {
    const std::optional<bool> inner = truth(node.operands[0]);
    return inner ? std::optional(*inner == (node.operators.size() % 2 == 0)) : std::nullopt;
  }
  if (node.kind != Kind::all && node.kind != Kind::any) return truth_of(value(node));
  const bool deciding = node.kind == Kind::any;
  bool is_known = true;
  for (const Node& operand : node.operands) {
    const std::optional<bool> part = is_known ? truth(operand) : truth_if_reached(operand);
    if (part == deciding) return part;
    is_known = is_known && part.has_value();
  }
  return is_known ? std::optional(!deciding) : std::nullopt;
}

// An unknown operand before it may be what guards it from a fault.
std::optional<bool> Evaluation::truth_if_reached(const Node& node) {
  Evaluation guarded(lookup_);
  try {
    const std::optional<bool> result = guarded.truth(node);
    return guarded.divided_by_zero_ ? std::nullopt : result;
  } catch (const base::BadInput&) {
    return std::nullopt;
  }
}

Operand Evaluation::value(const Node& node) {
  switch (node.kind) {
    case Kind::constant:
      return node.value;
    case Kind::name:
      return named(node.name);
    case Kind::group:
      if (node.operands.size() > 1) throw base::BadInput("a list can only follow \"in\"");
      return value(node.operands[0]);
    case Kind::comparison:
    case Kind::negation:
      if (const std::optional<bool> result = truth(node)) return Fraction(*result ? 1 : 0);
      return Expression::Unknown();
    case Kind::all:
    case Kind::any:
      for (size_t i = 0;; ++i) {
        Operand result = value(node.operands[i]);
        if (i + 1 == node.operands.size() || truth_of(result) != (node.kind == Kind::all)) return result;
      }
    default:
      if (const std::optional<Fraction> result = calculate(node)) return *result;
      return Expression::Unknown();
  }
}

Operand Evaluation::named(const std::string& name) {
  Expression::Value found = lookup_(name);
  if (const auto* number = std::get_if<double>(&found)) return Fraction(*number);
  if (auto* word = std::get_if<std::string>(&found)) return std::move(*word);
  unknown_name_ = name;
  return Expression::Unknown();
}

std::optional<Fraction> Evaluation::calculate(const Node& node) {
  std::optional<Fraction> result = number(node.operands[0]);
  if (!result) return std::nullopt;
  if (node.kind == Kind::sign) return std::ranges::count(node.operators, "-") % 2 == 0 ? *result : -*result;
  if (node.name == "abs") return std::max(*result, -*result);
  for (size_t i = 1; i < node.operands.size(); ++i) {
    const std::optional<Fraction> next = number(node.operands[i]);
    if (!next) return std::nullopt;
    result = node.kind == Kind::power        ? result->power(*next)
             : node.kind == Kind::arithmetic ? apply(node.operators[i - 1], *result, *next)
             : node.name == "min"            ? std::min(*result, *next)
                                             : std::max(*result, *next);
  }
  return result;
}

Fraction Evaluation::apply(const std::string& sign, const Fraction& a, const Fraction& b) {
  if (sign[0] == '+') return a + b;
  if (sign[0] == '-') return a - b;
  if (sign[0] == '*') return a * b;
  divided_by_zero_ = divided_by_zero_ || b.is_zero();
  if (sign == "/") return a / b;
  const Fraction whole = (a / b).floor();
  return sign == "%" ? a - whole * b : whole;  // As in Python, the rest has the divisor's sign.
}

std::optional<bool> Evaluation::is_among(const Operand& wanted, const Node& list) {
  if (list.kind != Kind::group) throw base::BadInput("\"in\" needs a list, such as [1, 2]");
  std::optional<bool> result = false;
  for (const Node& item : list.operands) {
    const std::optional<bool> is_equal = relates("==", value(item), wanted);
    if (is_equal == true) return true;
    if (!is_equal) result.reset();
  }
  return result;
}

std::optional<bool> Evaluation::compare(const Node& node) {
  std::optional<bool> result = true;
  Operand left = value(node.operands[0]);
  for (size_t i = 1; i < node.operands.size(); ++i) {
    const std::string& sign = node.operators[i - 1];
    std::optional<bool> link;
    if (sign.ends_with("in")) {
      link = is_among(left, node.operands[i]);
      if (link && sign != "in") link = !*link;
    } else {
      Operand right = value(node.operands[i]);
      link = relates(sign, left, right);
      left = std::move(right);
    }
    if (link == false) return false;
    if (!link) result.reset();
  }
  return result;
}

}  // namespace perfcast::study
