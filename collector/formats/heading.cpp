#include "collector/formats/heading.h"

#include <re2/re2.h>

#include "base/error.h"
#include "base/input.h"
#include "base/time_unit.h"
#include "base/words.h"

namespace perfcast::collector {
namespace {

using NameWords = std::vector<std::string>;

// As words, a name takes many times its size.
constexpr size_t longest_heading = 200;

bool means_time(const std::string& word) {
  return base::is_among(word, {"time", "runtime", "walltime", "wallclock", "elapsed", "duration"});
}

bool means_centre(const std::string& word) {
  return base::is_among(word, {"mean", "avg", "average", "median"});
}
bool means_extreme(const std::string& word) {
  return base::is_among(word, {"min", "max", "minimum", "maximum"});
}

bool means_statistic(const std::string& word) {
  return means_centre(word) || means_extreme(word) ||
         base::is_among(word, {"std", "sd", "stdev", "stddev", "stderr", "sem", "var", "variance"});
}

bool goes_with_time(const std::string& word) {
  return means_time(word) || means_centre(word) ||
         base::is_among(word, {"run", "running", "wall", "clock", "execution", "exec", "total", "real", "raw",
                               "taken", "measured", "job", "latency", "in"});
}

// Cut at punctuation, and where "runTime" changes case; "mSec" is one word.
NameWords words_of_name(std::string_view name) {
  NameWords words(1);
  unsigned char last = 0;
  for (const unsigned char letter : name) {
    const bool is_letter = letter >= 128 || std::isalnum(letter);
    const bool begins = std::isupper(letter) && std::islower(last) && words.back().size() > 1;
    if ((!is_letter || begins) && !words.back().empty()) words.emplace_back();
    if (is_letter) words.back() += static_cast<char>(std::tolower(letter));
    last = letter;
  }
  std::erase(words, "");
  return words;
}

bool min_is_minimum(const std::string& lower, const std::set<std::string>& neighbours) {
  const size_t at = lower.rfind("min");
  return at != std::string::npos &&
         std::ranges::any_of(std::initializer_list<const char*>{"max", "mean", "avg", "median"},
                             [&](const char* other) {
                               return neighbours.contains(std::string(lower).replace(at, 3, other));
                             });
}

class HeadingReader {
 public:
  explicit HeadingReader(bool minimum) : minimum_(minimum) {}

  Heading read(const NameWords& stem, const NameWords& brackets) && {
    for (size_t i = 0; i < stem.size(); ++i) {
      if (base::is_among(stem[i], {"ticks", "cycles", "clocks", "jiffies", "ps", "weeks", "months", "years"}))
        heading_.unknown_unit = stem[i];
      else if (is_short(stem[i]) || (i > 0 && stem[i - 1] == "per") || !take_unit(stem[i]))
        heading_.words.push_back(stem[i]);
    }
    read_brackets(brackets);
    if (!heading_.unit && !stem.empty() && is_short(stem.back())) read_short_ending();
    return std::move(heading_);
  }

 private:
  // These have other meanings too.
  static bool is_short(const std::string& word) { return base::is_among(word, {"s", "m", "h", "d", "min"}); }

  bool take_unit(const std::string& word) {
    const auto unit = minimum_ && word == "min" ? std::nullopt : base::time_unit(word);
    if (!unit) return false;
    if (heading_.unit && heading_.unit != unit) heading_.unknown_unit = word;
    heading_.unit = unit;
    return true;
  }

  // "(ms per step)" has a unit, and "(10 ms)" and "(ticks)" have none that is known.
  void read_brackets(const NameWords& words) {
    std::string stranger;
    for (const std::string& word : words) {
      if (take_unit(word)) continue;
      if (means_statistic(word)) {
        heading_.words.push_back(word);
      } else if (word.find_first_of("0123456789") != std::string::npos) {
        heading_.unknown_unit = word;
      } else if (!goes_with_time(word) && !base::is_among(word, {"cpu", "gpu", "user"})) {
        stranger = word;
      }
    }
    if (!heading_.unit && !stranger.empty()) heading_.unknown_unit = stranger;
  }

  void read_short_ending() {
    NameWords& words = heading_.words;
    const std::string last = words.back();
    if (last == "min" && minimum_) return;
    words.pop_back();
    if (last == "s" || std::ranges::any_of(words, goes_with_time))
      take_unit(last);
    else
      heading_.unknown_unit = last;
  }

  bool minimum_;
  Heading heading_;
};

}  // namespace

bool Heading::names_time() const {
  if (!std::ranges::all_of(words, goes_with_time)) return false;
  return std::ranges::any_of(words, means_time) || (unit && !words.empty());
}

bool Heading::is_statistic_of(const Heading& time) const {
  // Beside a plain "time", "max_time" may well be a limit that the job was given.
  if (std::ranges::any_of(words, means_extreme) && std::ranges::none_of(time.words, means_statistic))
    return false;
  NameWords own = words;
  NameWords other = time.words;
  const size_t statistics = std::erase_if(own, means_statistic);
  const size_t other_statistics = std::erase_if(other, means_statistic);
  return statistics > 0 && own == other && (!own.empty() || other_statistics > 0);
}

Heading read_heading(std::string name, const std::set<std::string>& neighbours) {
  if (name.size() > longest_heading) return {.unknown_unit = name};
  static const RE2 wide_gap(R"([\x{a0}\x{ff09}])");  // a no-break space, or a full-width bracket
  static const RE2 wide_bracket(R"(\x{ff08})");
  RE2::GlobalReplace(&name, wide_gap, " ");
  RE2::GlobalReplace(&name, wide_bracket, "(");
  const std::string lower = base::in_lower_case(name);
  const size_t bracket = std::min(name.find_first_of("([{/"), name.size());
  NameWords stem = words_of_name(name.substr(0, bracket));
  if (lower.find("m:s") == std::string::npos && lower.find("h:m") == std::string::npos)
    return HeadingReader(min_is_minimum(lower, neighbours)).read(stem, words_of_name(name.substr(bracket)));

  std::erase_if(stem, [](const std::string& word) { return word.find_first_not_of("dhms") == word.npos; });
  Heading heading{.words = std::move(stem), .is_clock = true};
  // GNU time's is "h:mm:ss or m:ss".
  if (std::ranges::count(lower, ':') % 2 == 1)
    heading.unit = base::time_unit(lower.find("m:s") == std::string::npos ? "h" : "min");
  return heading;
}

base::TimeUnit unit_of_export(const std::string& name, const std::set<std::string>& neighbours) {
  std::set<std::string> lower;
  for (const std::string& neighbour : neighbours) lower.insert(base::in_lower_case(neighbour));
  const Heading heading = read_heading(name, lower);
  if (heading.is_clock || !heading.unknown_unit.empty()) {
    throw base::BadInput("times cannot be written in the unit of " + base::excerpt(name),
                         "give --time a name such as time, time_ms or 'time (min)'");
  }
  return heading.unit.value_or(base::TimeUnit());
}

}  // namespace perfcast::collector
