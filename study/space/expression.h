// Constraints and costs, written as in Python: + - * / // % **, comparisons, and, or, not, brackets, words.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace perfcast::study {

class Expression {
 public:
  using Unknown = std::monostate;  // of a parameter that is absent, or has no value yet
  using Value = std::variant<double, std::string, Unknown>;
  using Lookup = std::function<Value(const std::string& name)>;

  // Throws BadInput.
  explicit Expression(std::string_view text);

  const std::string& text() const { return text_; }
  const std::set<std::string>& names() const { return names_; }

  // The words in quotes that are no numbers.
  const std::set<std::string>& words() const { return words_; }

  // The names by which it chooses among alternatives, as `a` and `b` in: a == 'x' or not b or c < d.
  std::set<std::string> tested_names() const;

  // Decimals count as they are written. A division by zero gives NaN, and a constraint that meets one does
  // not hold. All throw BadInput for arithmetic on a word, and number() for a result that is unknown.
  double number(const Lookup& lookup) const;
  // Nothing where it depends on an unknown value.
  std::optional<bool> truth(const Lookup& lookup) const;
  bool holds(const Lookup& lookup) const { return truth(lookup) == true; }

  // For each comparison, the value of that name at which its sides meet, were they linear in it.
  std::vector<double> solutions(const std::string& name, const Lookup& lookup) const;

  struct Node;

 private:
  std::string text_;
  std::set<std::string> names_;
  std::set<std::string> words_;
  std::shared_ptr<const Node> root_;
};

}  // namespace perfcast::study
