// The programs that a table says how to follow: where their position and their total stand.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace perfcast::collector {

// Files of more entries, separated by colons. An entry replaces one of the same name.
inline constexpr const char* programs_variable = "PERFCAST_PROGRAMS";

struct KnownProgram {
  using Pattern = std::shared_ptr<const re2::RE2>;  // null where the entry lacks it
  struct Term {
    Pattern pattern;
    double factor = 1;
  };

  std::string name;
  Pattern program;
  Pattern log;
  Pattern position;
  std::string column;
  Pattern printed_total;
  Pattern printed_exit;
  std::string hint;
  std::string input;
  std::vector<std::string> input_options;
  std::vector<std::string> folder_options;
  Pattern variable;
  std::vector<std::string> variable_options;
  std::vector<Term> terms;
  bool is_length = false;  // The terms add up to the way from the first position, and not to the last.
  Pattern unsure;

  bool is_started_as(const std::string& word) const;
  // From the folder in which it was started.
  std::filesystem::path input_of(const std::vector<std::string>& words) const;
};

// Throws BadInput.
std::vector<KnownProgram> read_known_programs();

// The first group that has matched. A date such as 2000-01-24_12:00:00 is in seconds.
std::optional<double> number_in(std::string_view line, const KnownProgram::Pattern& pattern);
bool is_named(const std::filesystem::path& file, const KnownProgram::Pattern& pattern);

struct InputTotal {
  std::optional<double> amount;
  std::string unsure_line;  // The job may do more than the terms say.
};

InputTotal total_in(const KnownProgram& program, const std::string& text,
                    const std::vector<std::string>& words);

}  // namespace perfcast::collector
