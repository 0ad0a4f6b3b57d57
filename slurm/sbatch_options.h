// Options for sbatch, as a user writes them in a study or after --sbatch.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace perfcast::slurm {

class SbatchOptions {
 public:
  // Each line is split at spaces outside quotes, and nothing in it is expanded. Throws BadInput, also for an
  // option that would not give one plain job, such as --array.
  explicit SbatchOptions(const std::vector<std::string>& lines);

  // With each value as `fill` gives it. A value never becomes a word of its own.
  SbatchOptions filled(const std::function<std::string(const std::string&)>& fill) const;

  std::vector<std::string> words() const;
  // Without those that cannot change a result, such as --time and --account.
  std::vector<std::string> words_that_matter() const;
  // In seconds; infinite for none. Nothing where --time is not given.
  std::optional<double> time_limit() const;

 private:
  struct Option {
    std::string name;  // "--time" or "-t"
    std::optional<std::string> value;
  };
  static std::vector<std::string> words_of(const std::vector<Option>& options);

  std::vector<Option> options_;
};

}  // namespace perfcast::slurm
