#include "slurm/sbatch_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "slurm/times.h"

namespace perfcast::slurm {
namespace {

constexpr std::array refused{"--array",   "-a", "--wait",  "-W", "--wrap",  "--test-only", "--clusters",
                             "--cluster", "-M", "--chdir", "-D", "--quiet", "-Q"};
constexpr std::array about_waiting{
    "--time",    "-t",      "--time-min", "--account",    "-A",          "--qos",       "-q",
    "--begin",   "-b",      "--hold",     "-H",           "--deadline",  "--job-name",  "-J",
    "--output",  "-o",      "--error",    "-e",           "--nice",      "-d",          "--dependency",
    "--comment", "--wckey", "--requeue",  "--no-requeue", "--mail-type", "--mail-user", "--reservation",
    "--priority"};

std::vector<std::string> split(const std::string& line) {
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

}  // namespace

SbatchOptions::SbatchOptions(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    for (const std::string& word : split(line)) {
      if (word.size() < 2 || word[0] != '-' || word == "--") {
        if (options_.empty() || options_.back().value || word == ":")
          throw base::BadInput(fmt::format("{} is not an option for sbatch", word),
                               "give only options, such as: --partition=short --ntasks=4");
        options_.back().value = word;
        continue;
      }
      const size_t end = word[1] == '-' ? std::min(word.find('='), word.size()) : 2;
      Option& option = options_.emplace_back(Option{word.substr(0, end)});
      if (end < word.size()) option.value = word.substr(end + (word[1] == '-'));
      if (std::ranges::count(refused, option.name) > 0)
        throw base::BadInput(option.name + " cannot be given to sbatch here",
                             "leave it out, as Perfcast submits and follows each job itself");
    }
  }
}

SbatchOptions SbatchOptions::filled(const std::function<std::string(const std::string&)>& fill) const {
  SbatchOptions result = *this;
  for (Option& option : result.options_) {
    if (option.value) option.value = fill(*option.value);
  }
  return result;
}

std::vector<std::string> SbatchOptions::words_of(const std::vector<Option>& options) {
  std::vector<std::string> words;
  for (const auto& [name, value] : options) {
    words.push_back(value ? name + (name.starts_with("--") ? "=" : "") + *value : name);
    if (value && value->empty() && !name.starts_with("--")) words.emplace_back();
  }
  return words;
}

std::vector<std::string> SbatchOptions::words() const { return words_of(options_); }

std::vector<std::string> SbatchOptions::words_that_matter() const {
  std::vector<Option> kept = options_;
  std::erase_if(kept,
                [](const Option& option) { return std::ranges::count(about_waiting, option.name) > 0; });
  std::ranges::stable_sort(kept, {}, &Option::name);
  return words_of(kept);
}

std::optional<double> SbatchOptions::time_limit() const {
  std::optional<double> limit;
  for (const auto& [name, value] : options_) {
    if ((name == "--time" || name == "-t") && value) limit = parse_sbatch_time(*value).value_or(HUGE_VAL);
  }
  return limit;
}

}  // namespace perfcast::slurm
