// How SbatchOptions are read: words as by getopt_long, and variables as by Slurm's slurm_process_option().

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "slurm/sbatch_options.h"
#include "slurm/sbatch_table.h"

namespace perfcast::slurm {
namespace {

bool is_option_word(const std::string& word) { return word.size() > 1 && word[0] == '-' && word != "--"; }

class OptionReader {
 public:
  explicit OptionReader(const std::vector<SbatchWord>& words) : words_(words) {}

  std::vector<SbatchOption> read() {
    while (next_ < words_.size()) {
      const auto& [text, source] = words_[next_++];
      source_ = source;
      if (!is_option_word(text)) {
        refuse(text + " is not an option for sbatch",
               source.line > 0
                   ? "quote a value that has spaces, write none around =, and start a comment with #"
                   : "give only options, such as: --partition=short --ntasks=4");
      }
      text[1] == '-' ? read_long(text) : read_letters(text);
    }
    return std::move(options_);
  }

 private:
  [[noreturn]] void refuse(const std::string& what, const std::string& fix) const {
    throw base::BadInput(source_.prefix() + what, fix);
  }

  bool has_bare_word() const {
    return next_ < words_.size() && !words_[next_].text.starts_with('-') && words_[next_].text != ":";
  }

  void add(const KnownOption& known, const std::string& spelling, std::optional<std::string> value) {
    if (value && known.value == OptionValue::none)
      refuse(spelling + " takes no value", "leave the value out");
    if (!value && known.value == OptionValue::required) {
      if (next_ == words_.size())
        refuse(spelling + " needs a value", fmt::format("write --{}=VALUE", known.name));
      value = words_[next_++].text;
    }
    // Outside a script, sbatch would take the word for the script's name, so it can only be the value.
    if (!value && known.value == OptionValue::optional && source_.line == 0 && has_bare_word())
      value = words_[next_++].text;
    options_.push_back({std::string(known.name), std::move(value), spelling, source_});
  }

  void read_long(const std::string& word) {
    const size_t equals = word.find('=');
    const std::string spelling = word.substr(0, equals);
    const std::string name = spelling.substr(2);
    std::optional<std::string> value;
    if (equals != std::string::npos) value = word.substr(equals + 1);
    const std::vector<KnownOption> known = options_starting(name);
    if (known.size() > 1) {
      refuse(fmt::format("{} may be --{} or --{}", spelling, known[0].name, known[1].name),
             "write the option's name in full");
    }
    if (!known.empty()) return add(known.front(), spelling, std::move(value));
    if (!value && has_bare_word()) value = words_[next_++].text;
    options_.push_back({name, std::move(value), spelling, source_});
  }

  void read_letters(const std::string& word) {
    for (size_t at = 1; at < word.size(); ++at) {
      const KnownOption* known = option_of_letter(word[at]);
      if (!known) refuse(fmt::format("sbatch has no option {}", word), "see: sbatch --help");
      const bool takes_rest = known->value != OptionValue::none && at + 1 < word.size();
      add(*known, {'-', word[at]}, takes_rest ? std::optional(word.substr(at + 1)) : std::nullopt);
      if (takes_rest) return;
    }
  }

  const std::vector<SbatchWord>& words_;
  size_t next_ = 0;
  OptionSource source_;
  std::vector<SbatchOption> options_;
};

std::vector<std::string> words_of_line(const std::string& line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char letter : line) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter))) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (quote != 0 && letter == quote) {
      quote = 0;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw base::BadInput("a quote is not closed in the options for sbatch: " + line);
  std::erase(words, "#SBATCH");  // as pasted from a job's script
  return words;
}

bool switches_on(const std::string& text) {
  return text.empty() || base::in_lower_case(text) == "yes" || base::parse_number(text).value_or(0) != 0;
}

}  // namespace

SbatchOptions::SbatchOptions(const std::vector<SbatchWord>& words) : options_(OptionReader(words).read()) {}

SbatchOptions SbatchOptions::of_words(const std::vector<std::string>& words) {
  std::vector<SbatchWord> given(words.size());
  std::ranges::transform(words, given.begin(), [](const std::string& word) { return SbatchWord{word}; });
  return SbatchOptions(given);
}

SbatchOptions SbatchOptions::of_lines(const std::vector<std::string>& lines) {
  std::vector<std::string> words;
  for (const std::string& line : lines) std::ranges::move(words_of_line(line), std::back_inserter(words));
  return of_words(words);
}

SbatchOptions SbatchOptions::of_environment() {
  SbatchOptions result;
  for (const auto& [variable, name] : option_variables()) {
    const char* text = std::getenv(variable);
    if (!text) continue;
    const OptionValue takes = options_starting(name).front().value;
    if (takes == OptionValue::none && !switches_on(text)) continue;
    const bool has_value =
        takes == OptionValue::required || (takes == OptionValue::optional && *text != '\0');
    result.options_.push_back({std::string(name),
                               has_value ? std::optional<std::string>(text) : std::nullopt,
                               fmt::format("--{}", name),
                               {.variable = variable}});
  }
  return result;
}

}  // namespace perfcast::slurm
