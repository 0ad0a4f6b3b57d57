#include "study/space/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tao/pegtl.hpp>
#include <tao/pegtl/contrib/parse_tree.hpp>
#include <vector>

#include "base/error.h"
#include "base/input.h"
#include "base/number.h"

namespace perfcast::study {
namespace {

namespace grammar {

using namespace tao::pegtl;

template <typename Rule>
using Token = seq<Rule, star<space>>;
template <typename Operand, typename Operator>
using Chain = seq<Operand, star<Token<Operator>, Operand>>;

struct Or : TAO_PEGTL_KEYWORD("or") {};
struct And : TAO_PEGTL_KEYWORD("and") {};
struct Not : TAO_PEGTL_KEYWORD("not") {};
struct In : TAO_PEGTL_KEYWORD("in") {};
struct Comparer
    : sor<seq<one<'=', '!'>, one<'='>>, seq<one<'<', '>'>, opt<one<'='>>>, In, seq<Not, plus<space>, In>> {};
struct Adder : one<'+', '-'> {};
struct Multiplier : sor<two<'/'>, one<'*', '/', '%'>> {};
struct Raiser : two<'*'> {};

struct Number : seq<sor<seq<plus<digit>, opt<one<'.'>, star<digit>>>, seq<one<'.'>, plus<digit>>>,
                    opt<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>>> {};
struct WordRule : sor<seq<one<'"'>, until<one<'"'>>>, seq<one<'\''>, until<one<'\''>>>> {};
struct Name : seq<not_at<sor<Or, And, Not, In>>, identifier> {};

struct Any;
struct Signed;
template <char open, char close>
using Bracketed = seq<Token<one<open>>, list_tail<Any, Token<one<','>>>, Token<one<close>>>;
struct Group : sor<Bracketed<'(', ')'>, Bracketed<'[', ']'>> {};
struct CallRule : seq<Token<Name>, opt<Group>> {};
struct Power : seq<sor<Token<Number>, Token<WordRule>, CallRule, Group>, opt<Token<Raiser>, Signed>> {};
struct Signed : seq<star<Token<Adder>>, Power> {};
struct Product : Chain<Signed, Multiplier> {};
struct SumRule : Chain<Product, Adder> {};
struct ComparisonRule : Chain<SumRule, Comparer> {};
struct Negation : seq<star<Token<Not>>, ComparisonRule> {};
struct All : list<Negation, Token<And>> {};
struct Any : list<All, Token<Or>> {};
struct Rest : star<any> {};
struct Whole : seq<star<space>, opt<Any>, Rest> {};

template <typename Rule>
using Kept = parse_tree::selector<
    Rule,
    parse_tree::store_content::on<Number, WordRule, Name, Comparer, Adder, Multiplier, Not, Group, Rest>,
    parse_tree::fold_one::on<CallRule, Power, Signed, Product, SumRule, ComparisonRule, Negation, All, Any>>;

}  // namespace grammar

using Parsed = tao::pegtl::parse_tree::node;
using ExpressionValue = Expression::Value;

// Far above what people write, and far below what would exhaust the stack.
constexpr size_t longest_text = 4000;
constexpr int deepest_brackets = 50;

enum class NodeKind { constant, name, group, call, power, sign, arithmetic, comparison, negation, all, any };

}  // namespace

struct Expression::Node {
  NodeKind kind = NodeKind::constant;
  ExpressionValue value;
  std::string name;
  std::vector<Node> operands;
  std::vector<std::string> operators;
};

namespace {

using SyntaxNode = Expression::Node;

// A word that spells a number, true or false counts as a number beside one. Two words compare by their
// letters.
std::optional<double> number_in(const ExpressionValue& value) {
  const auto* word = std::get_if<std::string>(&value);
  if (!word) return std::get<double>(value);
  if (*word == "true" || *word == "True") return 1;
  if (*word == "false" || *word == "False") return 0;
  return base::parse_number(*word);
}

NodeKind kind_of(const Parsed& parsed) {
  using namespace grammar;
  return parsed.is_type<Group>()            ? NodeKind::group
         : parsed.is_type<CallRule>()       ? NodeKind::call
         : parsed.is_type<Power>()          ? NodeKind::power
         : parsed.is_type<Signed>()         ? NodeKind::sign
         : parsed.is_type<ComparisonRule>() ? NodeKind::comparison
         : parsed.is_type<Negation>()       ? NodeKind::negation
         : parsed.is_type<All>()            ? NodeKind::all
         : parsed.is_type<Any>()            ? NodeKind::any
                                            : NodeKind::arithmetic;
}

SyntaxNode convert(const Parsed& parsed, std::set<std::string>& names, std::set<std::string>& words) {
  using namespace grammar;
  if (parsed.is_type<Number>() || parsed.is_type<WordRule>() || parsed.is_type<Name>()) {
    const std::string text = parsed.string();
    if (parsed.is_type<WordRule>()) {
      const std::string word = text.substr(1, text.size() - 2);
      if (!number_in(word)) words.insert(word);
      return {.value = word};
    }
    if (const auto number = number_in(text)) return {.value = *number};
    if (parsed.is_type<Number>()) throw base::BadInput(text + " is too large");
    names.insert(text);
    return {.kind = NodeKind::name, .name = text};
  }
  SyntaxNode node{kind_of(parsed)};
  if (node.kind == NodeKind::call) {
    node = convert(*parsed.children[1], names, words);
    node.kind = NodeKind::call;
    node.name = parsed.children[0]->string();
    if (node.name == "min" || node.name == "max" || (node.name == "abs" && node.operands.size() == 1))
      return node;
    throw base::BadInput(node.name + "(...) is not understood",
                         "the functions are min(a, b), max(a, b) and abs(a)");
  }
  for (const auto& child : parsed.children) {
    if (child->is_type<Comparer>() || child->is_type<Adder>() || child->is_type<Multiplier>() ||
        child->is_type<Not>())
      node.operators.push_back(child->string());
    else
      node.operands.push_back(convert(*child, names, words));
  }
  return node;
}

class Evaluator {
 public:
  explicit Evaluator(const Expression::Lookup& lookup) : lookup_(lookup) {}

  bool divided_by_zero() const { return divided_by_zero_; }

  double number(const SyntaxNode& node) { return as_number(value(node)); }
  static bool is_true(const ExpressionValue& value) {
    return number_in(value) != 0.0 && value != ExpressionValue(std::string());
  }

  ExpressionValue value(const SyntaxNode& node) {
    const std::vector<SyntaxNode>& operands = node.operands;
    switch (node.kind) {
      case NodeKind::constant:
        return node.value;
      case NodeKind::name:
        return lookup_(node.name);
      case NodeKind::group:
        if (operands.size() > 1) throw base::BadInput("a list can only follow \"in\"");
        return value(operands[0]);
      case NodeKind::call:
        return call(node);
      case NodeKind::power:
        return std::pow(number(operands[0]), number(operands[1]));
      case NodeKind::sign:
        return number(operands[0]) * (std::ranges::count(node.operators, "-") % 2 == 0 ? 1 : -1);
      case NodeKind::arithmetic: {
        double result = number(operands[0]);
        for (size_t i = 1; i < operands.size(); ++i)
          result = apply(node.operators[i - 1], result, number(operands[i]));
        return result;
      }
      case NodeKind::comparison:
        return compare(node) ? 1.0 : 0.0;
      case NodeKind::negation:
        return is_true(value(operands[0])) == (node.operators.size() % 2 == 0) ? 1.0 : 0.0;
      default:
        for (size_t i = 0;; ++i) {
          ExpressionValue result = value(operands[i]);
          if (i + 1 == operands.size() || is_true(result) == (node.kind == NodeKind::any)) return result;
        }
    }
  }

 private:
  static double as_number(const ExpressionValue& value) {
    if (const auto number = number_in(value)) return *number;
    throw base::BadInput(
        fmt::format("{} is a word, where a number is needed", base::excerpt(std::get<std::string>(value))),
        "compare words with == or !=");
  }

  double call(const SyntaxNode& node) {
    double result = number(node.operands[0]);
    for (size_t i = 1; i < node.operands.size(); ++i)
      result = node.name == "min" ? std::min(result, number(node.operands[i]))
                                  : std::max(result, number(node.operands[i]));
    return node.name == "abs" ? std::abs(result) : result;
  }

  double apply(const std::string& sign, double a, double b) {
    if (sign == "+") return a + b;
    if (sign == "-") return a - b;
    if (sign == "*") return a * b;
    divided_by_zero_ = divided_by_zero_ || b == 0;
    if (sign == "/") return a / b;
    double rest = std::fmod(a, b);
    if (rest != 0 && (rest < 0) != (b < 0)) rest += b;  // As in Python, it has the divisor's sign.
    return sign == "%" ? rest : std::round((a - rest) / b);
  }

  bool compare(const SyntaxNode& node) {
    ExpressionValue left = value(node.operands[0]);
    for (size_t i = 1; i < node.operands.size(); ++i) {
      const std::string& sign = node.operators[i - 1];
      const SyntaxNode& operand = node.operands[i];
      if (sign.ends_with("in")) {
        if (operand.kind != NodeKind::group) throw base::BadInput("\"in\" needs a list, such as [1, 2]");
        if (std::ranges::any_of(operand.operands, [&](const SyntaxNode& item) {
              return relates("==", value(item), left);
            }) != (sign == "in"))
          return false;
        continue;
      }
      ExpressionValue right = value(operand);
      if (!relates(sign, left, right)) return false;
      left = std::move(right);
    }
    return true;
  }

  static bool relates(const std::string& sign, const ExpressionValue& a, const ExpressionValue& b) {
    if (sign == "==" || sign == "!=")
      return (a.index() == b.index() ? a == b : number_in(a) == number_in(b)) == (sign == "==");
    if (a.index() != b.index()) return relates(sign, as_number(a), as_number(b));
    return (sign[0] == '<' ? a < b : a > b) || (sign.size() == 2 && a == b);
  }

  const Expression::Lookup& lookup_;
  bool divided_by_zero_ = false;
};

std::string fix_for(std::string_view rest) {
  if (rest.starts_with('=')) return "compare with ==, <= or >=";
  if (rest.starts_with('&') || rest.starts_with('|') || rest.starts_with('!'))
    return "write and, or and not as words";
  if (rest.starts_with('^')) return "write a power as a ** b";
  if (rest.find('{') != std::string_view::npos) return "write a parameter's name without braces here";
  return "write it as in Python, such as: tile * unroll <= 256 and layout != 'rows'";
}

}  // namespace

Expression::Expression(std::string_view text) : text_(text) {
  if (text.size() > longest_text)
    throw base::BadInput(fmt::format("the expression is longer than {} bytes", longest_text), "split it");
  int depth = 0;
  for (const char letter : text) {
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (depth > deepest_brackets)
      throw base::BadInput(fmt::format("brackets nest deeper than {}", deepest_brackets));
  }
  tao::pegtl::memory_input input(text_, "");
  const auto tree = tao::pegtl::parse_tree::parse<grammar::Whole, grammar::Kept>(input);
  const std::string_view rest = tree->children.back()->string_view();
  if (!rest.empty() || tree->children.size() < 2) {
    throw base::BadInput(fmt::format("{} is not understood{}", base::excerpt(text),
                                     rest.size() < text.size() ? " from " + base::excerpt(rest) + " on" : ""),
                         fix_for(rest));
  }
  root_ = std::make_shared<SyntaxNode>(convert(*tree->children.front(), names_, words_));
}

double Expression::number(const Lookup& lookup) const {
  Evaluator evaluation(lookup);
  const double result = evaluation.number(*root_);
  return evaluation.divided_by_zero() ? NAN : result;
}

bool Expression::holds(const Lookup& lookup) const {
  Evaluator evaluation(lookup);
  return Evaluator::is_true(evaluation.value(*root_)) && !evaluation.divided_by_zero();
}

}  // namespace perfcast::study
