// Placeholders such as {tile} in a study's lines. Other braces, ${HOME} and \{tile} stay as they are.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/run.h"

namespace perfcast::study {

inline constexpr const char* trial_dir = "trial_dir";

struct Placeholder {
  std::string name;
  size_t offset = 0;       // of its opening brace
  bool is_quoted = false;  // so the braces may belong to another language, as in awk '{print}'
};

// Everything in braces that could be a name.
std::vector<Placeholder> placeholders_in(std::string_view line);
bool mentions(std::string_view line, const std::string& name);

// For a shell: each value arrives unchanged and within one word, also inside quotes. Throws BadInput for a
// value that needs quoting where none can protect it, as between backticks.
std::string fill_line(std::string_view line, const base::Params& values);

// For text that no shell reads, such as a variable's value.
std::string fill_text(std::string_view text, const base::Params& values);

}  // namespace perfcast::study
