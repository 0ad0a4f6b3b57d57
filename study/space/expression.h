// Constraints and costs, written as in Python: + - * / // % **, comparisons, and, or, not, brackets, words.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <variant>

namespace perfcast::study {

class Expression {
 public:
  using Value = std::variant<double, std::string>;
  using Lookup = std::function<Value(const std::string& name)>;

  // Throws BadInput.
  explicit Expression(std::string_view text);

  const std::string& text() const { return text_; }
  const std::set<std::string>& names() const { return names_; }

  // The words in quotes that are no numbers.
  const std::set<std::string>& words() const { return words_; }

  // A division by zero gives NaN, and a constraint that meets one does not hold.
  // Both throw BadInput for arithmetic on a word.
  double number(const Lookup& lookup) const;
  bool holds(const Lookup& lookup) const;

  struct Node;

 private:
  std::string text_;
  std::set<std::string> names_;
  std::set<std::string> words_;
  std::shared_ptr<const Node> root_;
};

}  // namespace perfcast::study
