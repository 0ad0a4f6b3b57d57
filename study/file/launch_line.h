// A user's command as a study's line, with {ranks} and {threads}, and a binding in its launcher's words.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perfcast::study {

// Nothing unless it is a number from 1 up.
std::optional<size_t> count_in_word(std::string_view word);

class LaunchLine {
 public:
  // Throws BadInput for a program that does not exist, or a launcher's line with several programs.
  explicit LaunchLine(std::vector<std::string> command);

  // It starts a launcher, or has {ranks} already.
  bool has_ranks() const { return has_ranks_; }
  // As the command gives them.
  std::optional<size_t> ranks() const { return ranks_; }
  std::optional<size_t> threads() const { return threads_; }

  // The first leaves binding as the command has it.
  std::vector<std::string> bindings() const;
  std::string with_binding(const std::string& binding) const;

 private:
  enum class Launcher { none, open_mpi, hydra, srun, other };

  void read_launcher();
  std::optional<size_t> take_option(std::initializer_list<std::string_view> names, size_t end);
  std::string launcher_options(const std::string& binding) const;

  std::vector<std::string> words_;
  Launcher launcher_ = Launcher::none;
  size_t place_ = 0;  // of the launcher
  bool has_ranks_ = false;
  bool binds_itself_ = false;
  std::optional<size_t> ranks_;
  std::optional<size_t> threads_;
};

}  // namespace perfcast::study
