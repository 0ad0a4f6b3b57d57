// Options for sbatch, from a script, the environment, a study or a command line, read as sbatch reads them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::slurm {

// Where an option was given. All is empty for a command line or a study.
struct OptionSource {
  std::string file;
  int line = 0;
  std::string variable;

  // To start a message with: "job.sh:3: ", "SBATCH_TIMELIMIT: " or nothing.
  std::string prefix() const;
};

struct SbatchWord {
  std::string text;
  OptionSource source;
};

struct SbatchOption {
  std::string name;  // in full and without dashes, such as "time" for -t
  std::optional<std::string> value;
  std::string spelling;  // "-t" or "--time"
  OptionSource source;
};

// Names are in full and without dashes. An option that sbatch itself lacks is kept, as a site's plugin may
// add it. The readers throw BadInput.
class SbatchOptions {
 public:
  SbatchOptions() = default;
  explicit SbatchOptions(const std::vector<SbatchWord>& words);
  static SbatchOptions of_words(const std::vector<std::string>& words);
  // Each line is split at spaces outside quotes, and nothing in it is expanded.
  static SbatchOptions of_lines(const std::vector<std::string>& lines);
  // What SBATCH_ACCOUNT and its like set.
  static SbatchOptions of_environment();

  // The last of that name, which is the one that counts; else null.
  const SbatchOption* find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }
  std::optional<std::string> value(std::string_view name) const;
  // In seconds; infinite for none. Nothing where --time is not given.
  std::optional<double> time_limit() const;

  // An option of `later` also replaces those that it excludes, as --mem does --mem-per-cpu.
  SbatchOptions overridden_by(const SbatchOptions& later) const;
  SbatchOptions with(const std::string& name, std::optional<std::string> value = {}) const;
  SbatchOptions without(const std::vector<std::string_view>& names) const;
  // With each value as `fill` gives it. A value never becomes a word of its own.
  SbatchOptions filled(const std::function<std::string(const std::string&)>& fill) const;

  // For sbatch's command line. What a variable has set is left to that variable.
  std::vector<std::string> words() const;
  // The variables of this process that would give sbatch an option that is not among these.
  std::vector<std::string> contrary_variables() const;
  // As they were spelt, and without those that cannot change a result, such as --time and --account. A
  // study's journal is found by these.
  std::vector<std::string> words_that_matter() const;

 private:
  std::vector<SbatchOption> options_;
};

// What a user has given for jobs that Perfcast makes and follows itself, on top of the environment's. Throws
// BadInput for an option that would not give one plain job, such as --array; a variable's is dropped.
SbatchOptions plain_job_options(const std::vector<std::string>& lines);

}  // namespace perfcast::slurm
