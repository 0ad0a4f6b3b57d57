#include "collector/printed/readings.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "collector/output/progress_pattern.h"

namespace perfcast::collector {
namespace {

using namespace std::string_literals;

constexpr const char* number = R"((\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?(?:e[-+]?\d+)?(?:[kMGT]i?)?))";
constexpr const char* pass_words =
    "epoch|ep|pass|round|fold|trial|episode|cycle|generation|stage|phase|run|repeat|replica|sweep|case|seed|"
    "chain";

bool is_one_of(const std::string& label, const RE2& words) { return RE2::FullMatch(label, words); }

// The word ahead of a count, with nothing but punctuation between.
std::string word_before(std::string_view text) {
  static const RE2 last_word(R"(([a-z]+)[ \t:=\[(#.]*$)");
  constexpr size_t reach = 40;
  std::string tail(text.substr(text.size() - std::min(text.size(), reach)));
  std::ranges::transform(tail, tail.begin(), [](unsigned char letter) { return std::tolower(letter); });
  std::string word;
  RE2::PartialMatch(tail, last_word, &word);
  return word;
}

// None for a share of something else than the work.
std::optional<CounterKind> kind_of(const std::string& label) {
  static const RE2 passes("("s + pass_words + ")s?");
  static const RE2 steps(
      "(time)?steps?|it|iters?|iterations?|batch(es)?|frames?|samples?|files?|tasks?|progress|processed|"
      "processing|"
      "done|completed?|finished");
  static const RE2 others(
      "acc.*|correct|score|top|loss|err.*|mem.*|ram|cpus?|gpus?|util.*|usage|rate|ranks?|load|imb|f|"
      "attempt|retry|try|buffer|using");
  if (is_one_of(label, others)) return std::nullopt;
  return is_one_of(label, passes)  ? CounterKind::passes
         : is_one_of(label, steps) ? CounterKind::steps
                                   : CounterKind::plain;
}

// The rest of its line holds rates and the job's own figures.
bool read_bar(std::string_view line, std::vector<Reading>& found, std::string_view& title) {
  static const RE2 bar(R"(^(.*?) *\d+%\|[^|]*\| *)"s + number + "B?/" + number);
  re2::StringPiece name;
  std::string position;
  std::string total;
  if (!RE2::PartialMatch({line.data(), line.size()}, bar, &name, &position, &total)) return false;
  title = {name.data(), name.size()};
  // A title often changes with each step, but for its first word.
  static const RE2 first_word("([A-Za-z]+)");
  std::string label;
  RE2::PartialMatch(name, first_word, &label);
  found.push_back(
      {CounterKind::bar, word_before(label), printed_number(position).value_or(0), printed_number(total)});
  return true;
}

// Dates, paths and ratios have a slash, a letter or a digit beside them.
void read_fractions(std::string_view line, std::vector<Reading>& found) {
  static const RE2 fraction(R"((?:^|[^\w/.-]))"s + number + R"(B? *(?:/|of|out of) *)" + number +
                            R"(B?(?:$|[^\w/]))");
  re2::StringPiece rest(line.data(), line.size());
  for (re2::StringPiece position, total; RE2::PartialMatch(rest, fraction, &position, &total);) {
    rest.remove_prefix(total.end() - rest.begin());
    const std::string label = word_before(line.substr(0, position.data() - line.data()));
    const std::optional<CounterKind> kind = kind_of(label);
    const Reading reading{kind.value_or(CounterKind::plain), label,
                          printed_number({position.data(), position.size()}).value_or(0),
                          printed_number({total.data(), total.size()})};
    static const RE2 workers("process|proc|thread|node|device|worker|pe");
    if (reading.position == 0 && is_one_of(label, workers)) continue;
    if (kind && reading.total > 0 && reading.position <= reading.total) found.push_back(reading);
  }
}

void read_percentage(std::string_view line, std::vector<Reading>& found) {
  static const RE2 percentage(R"((?i)(?:^|[^\w.])(\d+(?:\.\d+)?) ?% *(done|complete|finished)?)");
  re2::StringPiece position;
  std::string closing;
  if (!RE2::PartialMatch({line.data(), line.size()}, percentage, &position, &closing)) return;
  const std::string label = word_before(line.substr(0, position.data() - line.data()));
  const std::optional<CounterKind> kind = closing.empty() ? kind_of(label) : CounterKind::steps;
  const double percent = printed_number({position.data(), position.size()}).value_or(0);
  // It may only repeat a fraction, or be part of one that is no progress.
  static const RE2 bracketed(R"(/\d+ *\(\d+(\.\d+)?%)");
  const bool is_repeat = RE2::PartialMatch({line.data(), line.size()}, bracketed) ||
                         std::ranges::any_of(found, [&](const Reading& other) {
                           return other.kind != CounterKind::passes && other.total &&
                                  std::abs(100 * other.position / *other.total - percent) <= 1;
                         });
  if (kind && kind != CounterKind::passes && percent <= 100 && !is_repeat)
    found.push_back({*kind, label, percent, 100});
}

}  // namespace

std::vector<Reading> readings_in(std::string_view line) {
  static const RE2 sign(R"((?i)\d ?%|\d[kMGT]?i?B? *(/|of|out of) *\d|\b()"s + pass_words +
                        R"()[ :=\[#]+\d)");
  std::vector<Reading> found;
  if (line.starts_with("perfcast: ") || !RE2::PartialMatch({line.data(), line.size()}, sign)) return found;
  std::string_view text = line;
  read_bar(line, found, text);
  read_fractions(text, found);
  read_percentage(text, found);
  // Unlike those, a run, a case or a seed is often just one, and a stage within a line is often a setting.
  static const RE2 open_pass(
      R"((?i)(?:\b(epoch|pass|round|fold|trial|episode|cycle|generation)[ :=\[#]+|^[^a-z]*(ep|stage|phase)[ :\[#]+)(\d+))");
  std::string heading;
  std::string label;
  double position = 0;
  if (RE2::PartialMatch({line.data(), line.size()}, open_pass, &label, &heading, &position) &&
      std::ranges::count(found, CounterKind::passes, &Reading::kind) == 0)
    found.push_back({CounterKind::passes, word_before(label + heading), position, std::nullopt});
  return found;
}

bool names_set_up(std::string_view label) {
  static const RE2 set_up(
      "((down|pre)?load|read|fetch|extract|unpack|pars|tokeni|map|filter|prep|cach|index|init|warm|sanity|"
      "compil|build|"
      "scan|sett?ing|setup|mesh|generating|resolv|convert).*");
  return is_one_of(std::string(label), set_up);
}

}  // namespace perfcast::collector
