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

std::optional<std::string> last_match(const RE2& pattern, const std::filesystem::path& path) {
  const size_t size = std::filesystem::file_size(path);
  if (size == 0) return std::nullopt;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) throw base::Error(fmt::format("cannot read {}", path.string()));
  const std::shared_ptr<void> mapping(bytes, [size](void* start) { munmap(start, size); });
  const re2::StringPiece text(static_cast<const char*>(bytes), size);
  const int parts = pattern.NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> found(parts);
  std::optional<std::string> last;
  for (size_t from = 0;
       from < size && pattern.Match(text, from, size, RE2::UNANCHORED, found.data(), parts);) {
    const re2::StringPiece number = found[parts > 1 ? 1 : 0];
    if (!number.empty()) last.emplace(number.data(), number.size());
    from = found[0].data() - text.data() + std::max<size_t>(found[0].size(), 1);
  }
  return last;
}

double number_in_output(const std::string& pattern, const std::filesystem::path& output) {
  std::optional<std::string> text = last_match(*compile(pattern), output);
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
