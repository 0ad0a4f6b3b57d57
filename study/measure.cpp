#include "study/measure.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/input.h"
#include "base/number.h"
#include "study/spelling.h"

namespace perfcast::study {
namespace {

// Bytes, because a job may print anything; ^ and $ match at each line.
std::unique_ptr<RE2> compile(const std::string& pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return std::make_unique<RE2>("(?m)" + pattern, options);
}

// The bytes of the pattern that match the number: the inside of its first group, or else all of it.
std::pair<size_t, size_t> number_part(const std::string& pattern) {
  // A quotation, an escape, a class, the start of a group, or any other byte.
  static const RE2 piece(
      R"re((?s)(\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]])*\]|\(\?P?<\w+>|\(\??|.))re",
      RE2::Latin1);
  size_t begin = 0;
  int depth = 0;
  re2::StringPiece rest(pattern);
  for (std::string found; RE2::Consume(&rest, piece, &found);) {
    const size_t end = pattern.size() - rest.size();
    if (found.starts_with('(') && (depth > 0 || found != "(?") && depth++ == 0) begin = end;
    if (found == ")" && depth > 0 && --depth == 0) return {begin, end - 1};
  }
  return {0, pattern.size()};
}

// The pattern with what programs print for a result that is no number, in place of the number.
std::string for_no_number(const std::string& pattern) {
  const auto [begin, end] = number_part(pattern);
  const std::string before = pattern.substr(0, begin);
  const std::string after = pattern.substr(end);
  const bool has_label = RE2::PartialMatch(before, "[A-Za-z]{3}");
  const bool has_unit = RE2::PartialMatch(after, R"(^\)[A-Za-z])");
  // Fortran fills a field that is too narrow with stars; without a label, they may be a banner.
  return fmt::format(R"({} *[-+]?{}(?i:nan|inf|infinity){}{}{})", before, has_label ? "" : R"(\b)",
                     has_unit ? "" : R"(\b)", has_label ? R"(|\*{3,}|null\b|None\b)" : "", after);
}

// The last number in the text from `from` on, which then is its end.
std::optional<std::string> last_match(const RE2& pattern, re2::StringPiece text, size_t& from) {
  const int parts = pattern.NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> found(parts);
  std::optional<std::string> last;
  for (size_t at = from;
       at < text.size() && pattern.Match(text, at, text.size(), RE2::UNANCHORED, found.data(), parts);) {
    const re2::StringPiece number = found[parts > 1 ? 1 : 0];
    at = found[0].data() - text.data() + std::max<size_t>(found[0].size(), 1);
    if (number.empty()) continue;
    last.emplace(number.data(), number.size());
    from = at;
  }
  return last;
}

// A pattern of digits passes over a last "loss: nan", and an earlier line must not stand in for that.
std::optional<std::string> last_report(const std::string& pattern, const std::filesystem::path& path) {
  const size_t size = std::filesystem::file_size(path);
  if (size == 0) return std::nullopt;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) throw base::Error(fmt::format("cannot read {}", path.string()));
  const std::shared_ptr<void> mapping(bytes, [size](void* start) { munmap(start, size); });
  const re2::StringPiece text(static_cast<const char*>(bytes), size);
  size_t from = 0;
  const std::optional<std::string> number = last_match(*compile(pattern), text, from);
  const std::optional<std::string> later = last_match(*compile(for_no_number(pattern)), text, from);
  return later ? later : number;
}

double number_in_output(const std::string& pattern, const std::filesystem::path& output) {
  std::optional<std::string> text = last_report(pattern, output);
  if (!text) throw base::Error(fmt::format("its output has no match of {}", base::excerpt(pattern)));
  std::string digits = *text;
  std::erase_if(digits, [](char letter) { return letter == ' ' || letter == '\r'; });
  std::ranges::replace(digits, 'D', 'e');  // Fortran's exponent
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

double take(const Measure& measure, double seconds, const std::filesystem::path& output,
            const collector::Profile& profile) {
  if (measure.is_wall_time()) return seconds;
  return measure.pattern.empty() ? feature_value(measure, profile)
                                 : number_in_output(measure.pattern, output);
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
