#include "study/space/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tao/pegtl.hpp>
#include <tao/pegtl/contrib/parse_tree.hpp>
#include <vector>

#include "base/error.h"
#include "base/input.h"
#include "study/space/evaluation.h"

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
using SyntaxNode = Expression::Node;
using NodeKind = SyntaxNode::Kind;

// Far above what people write, and far below what would exhaust the stack.
constexpr size_t longest_text = 4000;
constexpr int deepest_brackets = 50;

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

bool has_names(const SyntaxNode& node) {
  return node.kind == NodeKind::name || std::ranges::any_of(node.operands, has_names);
}

void add_tested(const SyntaxNode& node, std::set<std::string>& names) {
  const bool is_test =
      node.kind == NodeKind::comparison
          ? std::ranges::count_if(node.operands, has_names) == 1
          : node.kind == NodeKind::negation || node.kind == NodeKind::all || node.kind == NodeKind::any;
  for (const SyntaxNode& operand : node.operands) {
    if (is_test && operand.kind == NodeKind::name) names.insert(operand.name);
    add_tested(operand, names);
  }
}

// Calls `visit` with the two sides of each comparison, and of each item that an `in` tries.
void for_each_pair(const SyntaxNode& node,
                   const std::function<void(const SyntaxNode&, const SyntaxNode&)>& visit) {
  for (size_t i = 1; node.kind == NodeKind::comparison && i < node.operands.size(); ++i) {
    if (node.operators[i - 1].ends_with("in"))
      for (const SyntaxNode& item : node.operands[i].operands) visit(node.operands[i - 1], item);
    else
      visit(node.operands[i - 1], node.operands[i]);
  }
  for (const SyntaxNode& operand : node.operands) for_each_pair(operand, visit);
}

bool reads(const SyntaxNode& node, const std::string& name) {
  return (node.kind == NodeKind::name && node.name == name) ||
         std::ranges::any_of(node.operands, [&](const SyntaxNode& operand) { return reads(operand, name); });
}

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

std::set<std::string> Expression::tested_names() const {
  std::set<std::string> names;
  if (root_->kind != NodeKind::comparison) add_tested(*root_, names);
  for (const Node& operand : root_->operands) add_tested(operand, names);
  return names;
}

double Expression::number(const Lookup& lookup) const {
  Evaluation evaluation(lookup);
  const std::optional<Fraction> result = evaluation.number(*root_);
  if (result) return evaluation.divided_by_zero() ? NAN : result->value();
  throw base::BadInput(
      fmt::format("{} has no value where {} is absent", base::excerpt(text_), evaluation.unknown_name()),
      fmt::format("give {} a number for that case, such as: otherwise = 1", evaluation.unknown_name()));
}

std::optional<bool> Expression::truth(const Lookup& lookup) const {
  Evaluation evaluation(lookup);
  const std::optional<bool> result = evaluation.truth(*root_);
  return evaluation.divided_by_zero() ? false : result;
}

std::vector<double> Expression::solutions(const std::string& name, const Lookup& lookup) const {
  std::vector<double> found;
  for_each_pair(*root_, [&](const Node& left, const Node& right) {
    if (!reads(left, name) && !reads(right, name)) return;
    const auto gap_at = [&](double value) -> std::optional<Fraction> {
      const Lookup moved = [&](const std::string& other) {
        return other == name ? Value(value) : lookup(other);
      };
      try {
        const std::optional<Fraction> a = Evaluation(moved).number(left);
        const std::optional<Fraction> b = Evaluation(moved).number(right);
        return a && b ? std::optional(*a - *b) : std::nullopt;
      } catch (const base::BadInput&) {
        return std::nullopt;  // A side is a word.
      }
    };
    const std::optional<Fraction> at_zero = gap_at(0);
    const std::optional<Fraction> at_one = gap_at(1);
    if (!at_zero || !at_one) return;
    if (const double value = (*at_zero / (*at_zero - *at_one)).value(); std::isfinite(value))
      found.push_back(value);
  });
  return found;
}

}  // namespace perfcast::study
