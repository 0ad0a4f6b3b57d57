#include "study/file/t1_values.h"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/input.h"
#include "base/number.h"
#include "base/words.h"
#include "study/space/expression.h"

namespace perfcast::study {
namespace {

using Spellings = std::vector<std::string>;

constexpr size_t most_t1_values = 20'000;  // with those on the way, as a range that a comprehension reads
constexpr int deepest_t1_values = 8;
constexpr double largest_exact_number = 0x1p53;

bool is_name_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_'; }

// Cuts at each mark, a sign or a whole word, that stands outside brackets and quotes.
std::vector<std::string_view> split_outside(std::string_view text, std::string_view mark) {
  std::vector<std::string_view> pieces;
  const auto joins = [&](size_t at) {
    return is_name_letter(mark[0]) && at < text.size() && is_name_letter(text[at]);
  };
  size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote != 0 || letter == '\'' || letter == '"') {
      if (quote == 0 || quote == letter) quote = quote == 0 ? letter : '\0';
      continue;
    }
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (depth < 0) break;
    if (depth > 0 || text.substr(at, mark.size()) != mark || joins(at - 1) || joins(at + mark.size()))
      continue;
    pieces.push_back(base::trimmed(text.substr(start, at - start)));
    start = at + mark.size();
  }
  if (depth != 0 || quote != 0) return {};
  pieces.push_back(base::trimmed(text.substr(start)));
  return pieces;
}

// What stands between `open` and the bracket that closes it, if that ends the text.
std::optional<std::string_view> enclosed(std::string_view text, std::string_view open, char close) {
  if (!text.starts_with(open) || !text.ends_with(close)) return std::nullopt;
  const std::string_view inside = text.substr(open.size(), text.size() - open.size() - 1);
  if (split_outside(inside, ",").empty()) return std::nullopt;
  return inside;
}

[[noreturn]] void refuse_values(std::string_view text) {
  throw base::BadInput(base::excerpt(text) + " is not understood",
                       "write a list, range(1, 9), [2**i for i in range(6)], or a sum of such");
}

Expression expression_of(std::string_view text, const std::string& variable) {
  Expression expression(text);
  for (const std::string& name : expression.names()) {
    if (name != variable) refuse_values(name);
  }
  return expression;
}

std::string exact_spelling(double number, const std::string& text) {
  if (!(std::abs(number) <= largest_exact_number))
    throw base::BadInput(base::excerpt(text) + " gives no number that can be held exactly");
  return number == std::trunc(number) ? fmt::to_string(static_cast<int64_t>(number)) : fmt::to_string(number);
}

std::string item_spelling(std::string_view item) {
  const std::string text(item);
  if (base::parse_number(item) || base::is_among(item, {"True", "False", "true", "false"})) return text;
  if (item.starts_with('\'') || item.starts_with('"')) {
    if (item.find(item[0], 1) != item.size() - 1 || item.find('\\') != std::string_view::npos)
      refuse_values(item);
    return text.substr(1, text.size() - 2);
  }
  if (item.starts_with('[') || split_outside(enclosed(item, "(", ')').value_or(""), ",").size() > 1)
    refuse_values(item);
  return exact_spelling(expression_of(item, "").number({}), text);
}

class ValuesReader {
 public:
  Spellings sum(std::string_view text, int depth) {
    if (depth > deepest_t1_values)
      throw base::BadInput(fmt::format("lists nest deeper than {}", deepest_t1_values));
    const auto terms = split_outside(text, "+");
    if (terms.empty()) refuse_values(text);
    Spellings values;
    for (const std::string_view one : terms) {
      for (std::string& value : term(one, depth)) values.push_back(std::move(value));
    }
    return values;
  }

 private:
  Spellings term(std::string_view text, int depth) {
    if (const auto inside = enclosed(text, "list(", ')')) return sum(*inside, depth + 1);
    if (const auto inside = enclosed(text, "range(", ')')) return range(items(*inside), text);
    auto inside = enclosed(text, "[", ']');
    if (!inside) inside = enclosed(text, "(", ')');
    if (!inside) refuse_values(text);
    const auto parts = split_outside(*inside, "for");
    if (parts.size() > 2) refuse_values(text);
    return parts.size() == 1 ? items(*inside) : comprehension(parts[0], parts[1], depth);
  }

  void add(Spellings& values, std::string value) {
    if (++made_ > most_t1_values) throw base::BadInput(fmt::format("more than {} values", most_t1_values));
    values.push_back(std::move(value));
  }

  Spellings items(std::string_view text) {
    auto pieces = split_outside(text, ",");
    if (pieces.back().empty()) pieces.pop_back();
    Spellings values;
    for (const std::string_view piece : pieces) add(values, item_spelling(piece));
    return values;
  }

  Spellings range(const Spellings& arguments, std::string_view text) {
    std::vector<double> bounds;
    for (const std::string& argument : arguments) {
      const auto number = base::parse_number(argument);
      if (!number || *number != std::trunc(*number)) refuse_values(text);
      bounds.push_back(*number);
    }
    if (bounds.size() == 1) bounds.insert(bounds.begin(), 0);
    if (bounds.size() == 2) bounds.push_back(1);
    if (bounds.size() != 3 || bounds[2] == 0) refuse_values(text);
    Spellings values;
    for (size_t steps = 0;; ++steps) {
      const double value = bounds[0] + static_cast<double>(steps) * bounds[2];
      if ((bounds[1] - value) * bounds[2] <= 0) return values;
      add(values, exact_spelling(value, std::string(text)));
    }
  }

  Spellings comprehension(std::string_view formula, std::string_view loop, int depth) {
    const auto clauses = split_outside(loop, "if");
    const auto sides = split_outside(clauses.at(0), "in");
    if (sides.size() != 2 || clauses.size() > 2) refuse_values(loop);
    const std::string variable(sides[0]);
    const Expression value = expression_of(formula, variable);
    const Expression condition = expression_of(clauses.size() == 2 ? clauses[1] : "1", variable);
    Spellings values;
    for (const std::string& spelling : sum(sides[1], depth + 1)) {
      const auto number = base::parse_number(spelling);
      const auto lookup = [&](const std::string&) { return number ? Expression::Value(*number) : spelling; };
      if (!condition.holds(lookup)) continue;
      add(values, formula == variable ? spelling : exact_spelling(value.number(lookup), value.text()));
    }
    return values;
  }

  size_t made_ = 0;
};

}  // namespace

std::vector<std::string> t1_values(std::string_view text) {
  Spellings values = ValuesReader().sum(text, 0);
  std::set<std::string> seen;
  std::erase_if(values, [&](const std::string& value) { return !seen.insert(value).second; });
  return values;
}

}  // namespace perfcast::study
