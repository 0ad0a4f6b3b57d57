#include "study/recipe/measure.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/input.h"
#include "base/number.h"
#include "study/recipe/placeholders.h"
#include "study/space/spelling.h"

namespace perfcast::study {
namespace {

// Bytes, because a job may print anything; ^ and $ match at each line.
std::unique_ptr<RE2> compile(const std::string& pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return std::make_unique<RE2>("(?m)" + pattern, options);
}

// A pattern around its number, which is the inside of its first group, or else all of it.
struct Surroundings {
  std::string before;
  std::string after;
  size_t open_groups = 0;  // at the number
};

Surroundings surroundings_in(const std::string& pattern) {
  // A quotation, an escape, a class, the start of a group, or any other byte.
  static const RE2 piece(
      R"re((?s)(\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]])*\]|\(\?P?<\w+>|\(\??|.))re",
      RE2::Latin1);
  Surroundings around;
  size_t depth = 0;
  re2::StringPiece rest(pattern);
  for (std::string found; RE2::Consume(&rest, piece, &found);) {
    const size_t end = pattern.size() - rest.size();
    if (found.starts_with('(')) ++depth;
    if (found.starts_with('(') && found != "(?" && around.open_groups == 0)
      around = {pattern.substr(0, end), "", depth};
    if (found == ")" && depth-- == around.open_groups)
      return {around.before, pattern.substr(end - 1), around.open_groups};
  }
  return {};
}

// The pattern for the reports that a pattern of digits passes over, or reads only a part of.
std::array<std::string, 2> for_other_reports(const std::string& pattern) {
  const auto [before, after, open_groups] = surroundings_in(pattern);
  const std::string with_exponent = R"(\d*\.?\d+\.?[eEdD][-+]?\d+)";
  const char* unit_or_end = RE2::PartialMatch(after, R"(^\)[A-Za-z])") ? "" : R"(\b)";
  if (!RE2::PartialMatch(before, "[A-Za-z]{3}")) {
    // With no word on either side, only a line's last word is a report.
    const char* line_end = RE2::PartialMatch(after, R"((^|[^\\])[A-Za-z])") ? "" : R"([ \t\r]*$)";
    return {fmt::format(R"({} *[-+]?\b(?i:nan|inf|infinity){}{}{})", before, unit_or_end, after, line_end),
            fmt::format(R"({}\b{}{}{})", before, with_exponent, unit_or_end, after)};
  }
  // What follows may be no number either. Fortran fills a field that is too narrow with stars.
  // Behind a wildcard they may be anything, such as a banner.
  const bool is_loose = RE2::PartialMatch(before, R"((\.|\\D|\\S|\[\^[^]]*\])[*+])");
  // Nor need the numbers be that stand before it.
  std::string lenient = before;
  RE2::GlobalReplace(&lenient, R"((?:\[[^]^]*(?:0-9|\\d)[^]]*\]|\\d)\+(?:\\\.\\d\+)?)",
                     R"((?:\0|[-+]?(?i:nan|inf)))");
  return {
      fmt::format(R"({} *[-+]?{}(?i:nan|inf|infinity){}{}{})", lenient, is_loose ? R"(\b)" : "", unit_or_end,
                  is_loose ? "" : R"(|\*{3,}|null\b|None\b|N/?A\b)", std::string(open_groups, ')')),
      fmt::format(R"({}[-+]?{}|-\d*\.?\d+{})", before, with_exponent, after)};
}

struct PrintedNumber {
  std::string number;
  size_t begin = 0;  // of the number, in the text
  size_t end = 0;
  size_t match_begin = 0;
  size_t match_end = 0;

  // It is a later report, or more of the same number. With a wildcard, a pattern may also reach past its own.
  bool replaces(const PrintedNumber& other) const {
    return match_begin >= other.match_end || (begin <= other.begin && end >= other.end);
  }
};

std::optional<PrintedNumber> last_match(const RE2& pattern, re2::StringPiece text, size_t from) {
  if (!pattern.ok()) return std::nullopt;
  const int parts = pattern.NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> found(parts);
  std::optional<PrintedNumber> last;
  const auto place = [&](const char* byte) { return static_cast<size_t>(byte - text.data()); };
  for (size_t at = from;
       at < text.size() && pattern.Match(text, at, text.size(), RE2::UNANCHORED, found.data(), parts);) {
    const re2::StringPiece number = found[parts > 1 ? 1 : 0];
    at = place(found[0].data()) + std::max<size_t>(found[0].size(), 1);
    if (number.empty()) continue;
    last = {{number.data(), number.size()},
            place(number.begin()),
            place(number.end()),
            place(found[0].data()),
            at};
  }
  return last;
}

// As in "node-3", or a rule of dashes.
bool starts_with_hyphen(const PrintedNumber& report, re2::StringPiece text) {
  const auto before = static_cast<unsigned char>(report.begin > 0 ? text[report.begin - 1] : ' ');
  return report.number.starts_with('-') && (std::isalnum(before) || before == '-');
}

// A pattern of digits passes over a last "loss: nan", and an earlier line must not stand in for that.
std::optional<std::string> last_report(const std::string& pattern, const std::filesystem::path& path) {
  const size_t size = std::filesystem::file_size(path);
  if (size == 0) return std::nullopt;
  const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) throw base::Error(fmt::format("cannot read {}", path.string()));
  const std::shared_ptr<void> mapping(bytes, [size](void* start) { munmap(start, size); });
  const re2::StringPiece text(static_cast<const char*>(bytes), size);
  std::optional<PrintedNumber> last = last_match(*compile(pattern), text, 0);
  const size_t line_start = last ? std::string_view(text.data(), last->begin).rfind('\n') + 1 : 0;
  for (const std::string& other : for_other_reports(pattern)) {
    std::optional<PrintedNumber> report = last_match(*compile(other), text, line_start);
    if (report && !starts_with_hyphen(*report, text) && (!last || report->replaces(*last)))
      last = std::move(report);
  }
  return last ? std::optional(last->number) : std::nullopt;
}

double number_in_output(const std::string& pattern, const std::filesystem::path& output) {
  std::optional<std::string> text = last_report(pattern, output);
  if (!text) throw base::Error(fmt::format("its output has no match of {}", base::excerpt(pattern)));
  std::string digits = *text;
  std::erase_if(digits, [](char letter) { return letter == ' ' || letter == '\r'; });
  std::ranges::replace_if(
      digits, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');  // Fortran's exponent
  if (const auto number = base::parse_number(digits)) return *number;
  throw base::Error(fmt::format("the pattern found {}, which is no number", base::excerpt(*text)));
}

double feature_value(const Measure& measure, const collector::Profile& profile) {
  std::vector<std::string> names;
  for (const collector::Feature& feature : profile.features) {
    if (feature.name == measure.feature)
      return measure.across == "min" ? feature.min : measure.across == "sum" ? feature.sum : feature.max;
    names.push_back(feature.name);
  }
  const auto nearest = nearest_word(measure.feature, names);
  throw base::Error(
      fmt::format("it recorded no feature {} ({})", measure.feature,
                  nearest ? "the nearest is " + *nearest : "`perfcast show --json` lists them"));
}

}  // namespace

Reading::Reading(Measure measure, const base::Params& values) : measure_(std::move(measure)) {
  if (!measure_.json.empty()) json_.emplace(fill_text(measure_.json, values), measure_.key);
}

double Reading::take(double seconds, const std::filesystem::path& output,
                     const collector::Profile& profile) const {
  if (measure_.is_wall_time()) return seconds;
  if (json_) return json_->take();
  return measure_.pattern.empty() ? feature_value(measure_, profile)
                                  : number_in_output(measure_.pattern, output);
}

std::vector<std::string> objective_names(const Recipe& recipe) {
  const auto name_of = [](const Measure& measure, const char* otherwise) -> std::string {
    for (const std::string& name : {measure.name, measure.feature, measure.key}) {
      if (!name.empty()) return name;
    }
    return measure.is_wall_time() ? "time" : otherwise;
  };
  std::vector<std::string> names = {name_of(recipe.objective, "value")};
  if (recipe.second_objective) names.push_back(name_of(*recipe.second_objective, "second_value"));
  return names;
}

void check_pattern(const std::string& pattern) {
  const auto compiled = compile(pattern);
  if (pattern.empty() || !compiled->ok()) {
    const std::string& why = compiled->error();
    throw base::BadInput("the pattern is no regular expression: " +
                             (pattern.empty() ? "it is empty" : why.substr(0, why.find(": (?m)"))),
                         "put the number in brackets, as in 'solve: ([0-9.eE+-]+) s'");
  }
}

double parse_amount(std::string_view text) {
  std::string digits;
  std::string prefix;
  std::string unit;
  if (RE2::FullMatch(std::string(text), R"((?i)\s*(\S+?)\s*(?:([kmgt])(ib|b)?|b)?\s*)", &digits, &prefix,
                     &unit)) {
    const size_t power =
        prefix.empty() ? 0 : std::string_view("kmgt").find(static_cast<char>(std::tolower(prefix[0]))) + 1;
    if (const auto number = base::parse_number(digits))
      return *number * std::pow(unit.size() == 1 ? 1000 : 1024, power);
  }
  throw base::BadInput(base::excerpt(text) + " is no amount", "write a number, or a size such as 2GiB");
}

}  // namespace perfcast::study
