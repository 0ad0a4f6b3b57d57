#include "study/file/launch_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/number.h"
#include "base/process.h"
#include "base/text.h"
#include "base/words.h"
#include "collector/command/launchers.h"
#include "study/recipe/placeholders.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view threads_assignment = "OMP_NUM_THREADS=";

bool has_count(const std::string& word) { return mentions(word, "ranks") || mentions(word, "threads"); }

size_t end_of_options(const std::vector<std::string>& words, size_t launcher) {
  return launcher + collector::launcher_length(std::span(words).subspan(launcher));
}

}  // namespace

std::optional<size_t> count_in_word(std::string_view word) {
  const auto number = base::parse_number(word);
  return number >= 1.0 ? std::optional(static_cast<size_t>(*number)) : std::nullopt;
}

LaunchLine::LaunchLine(std::vector<std::string> command) : words_(std::move(command)) {
  if (!base::find_program(words_.front()))
    throw base::BadInput(fmt::format("cannot start {}: no such program", words_.front()));
  has_ranks_ = std::ranges::any_of(words_, [](const std::string& word) { return mentions(word, "ranks"); });
  for (std::string& word : words_) {
    const size_t at = word.find(threads_assignment);
    if (at == std::string::npos || has_count(word)) continue;
    const size_t value = at + threads_assignment.size();
    const size_t length = std::min(word.find_first_not_of("0123456789", value), word.size()) - value;
    threads_ = count_in_word(word.substr(value, length));
    if (threads_) word.replace(value, length, "{threads}");
  }
  read_launcher();
}

void LaunchLine::read_launcher() {
  const auto found = std::ranges::find_if(words_, [](const std::string& word) {
    const std::string name = fs::path(word).filename();
    return base::is_among(name.substr(0, name.find('.')), {"mpirun", "mpiexec", "srun"});
  });
  const std::optional<fs::path> program = found == words_.end() ? std::nullopt : base::find_program(*found);
  if (!program) return;
  place_ = found - words_.begin();
  if (std::ranges::count(words_, ":") > 0)
    throw base::BadInput("the command starts several programs",
                         "write a study, with a parameter for each one's ranks");
  // Each MPI links mpirun to a program of its own name, or has its tools beside it.
  const fs::path real = fs::canonical(*program);
  const std::string name = real.filename();
  launcher_ = name == "srun"                                                      ? Launcher::srun
              : name.find("hydra") != std::string::npos                           ? Launcher::hydra
              : name == "orterun" || fs::exists(real.parent_path() / "ompi_info") ? Launcher::open_mpi
                                                                                  : Launcher::other;
  const auto is_binding = [](const std::string& word) {
    return word.find("bind") != std::string::npos || word.find("map-by") != std::string::npos ||
           word.ends_with("rankfile");
  };
  binds_itself_ = std::any_of(
      found + 1, words_.begin() + static_cast<ptrdiff_t>(end_of_options(words_, place_)), is_binding);
  if (launcher_ == Launcher::srun) {
    if (const auto each = take_option({"-c", "--cpus-per-task"}, end_of_options(words_, place_)); !threads_)
      threads_ = each;
    words_.insert(words_.begin() + static_cast<ptrdiff_t>(place_) + 1, "--cpus-per-task={threads}");
  }
  if (std::exchange(has_ranks_, true)) return;
  ranks_ = take_option({"-np", "--np", "-n", "--n", "--ntasks"}, end_of_options(words_, place_));
  words_.insert(words_.begin() + static_cast<ptrdiff_t>(place_) + 1, {"-n", "{ranks}"});
}

// It removes the launcher's option, in any of the forms "-n 4", "-n4" and "--ntasks=4".
std::optional<size_t> LaunchLine::take_option(std::initializer_list<std::string_view> names, size_t end) {
  for (size_t at = place_ + 1; at < end; ++at) {
    for (const std::string_view name : names) {
      if (!words_[at].starts_with(name)) continue;
      const std::string rest = words_[at].substr(name.size());
      const bool is_apart = rest.empty() && at + 1 < end;
      const std::optional<size_t> count =
          count_in_word(is_apart ? words_[at + 1] : rest.substr(rest.starts_with('=') ? 1 : 0));
      if (!count) continue;
      const auto first = words_.begin() + static_cast<ptrdiff_t>(at);
      words_.erase(first, first + (is_apart ? 2 : 1));
      return count;
    }
  }
  return std::nullopt;
}

std::vector<std::string> LaunchLine::bindings() const {
  if (launcher_ == Launcher::none || launcher_ == Launcher::other || binds_itself_)
    return {"default", "close", "spread"};
  return {"default", "none", "close", "spread"};
}

// `close` gives each rank the next cores, and `spread` deals the ranks out over the memory domains.
std::string LaunchLine::launcher_options(const std::string& binding) const {
  if (binding == "default" || binds_itself_) return "";
  const bool is_spread = binding == "spread";
  switch (launcher_) {
    case Launcher::open_mpi:
      return binding == "none"
                 ? " --bind-to none"
                 : fmt::format(" --map-by {}:PE={{threads}} --bind-to core", is_spread ? "numa" : "slot");
    case Launcher::hydra:
      return binding == "none"
                 ? " -bind-to none"
                 : fmt::format(" -bind-to core:{{threads}}{}", is_spread ? " -map-by numa" : "");
    case Launcher::srun:
      return binding == "none"
                 ? " --cpu-bind=none"
                 : fmt::format(" --cpu-bind=cores --distribution=block:{}", is_spread ? "cyclic" : "block");
    default:
      return "";
  }
}

std::string LaunchLine::with_binding(const std::string& binding) const {
  std::string line = "OMP_NUM_THREADS={threads}";
  // These follow OMP_NUM_THREADS only where they are not set.
  for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"}) {
    if (std::getenv(name)) line += fmt::format(" {}={{threads}}", name);
  }
  const bool is_bound = binding == "close" || binding == "spread";
  if (is_bound) line += " OMP_PLACES=cores OMP_PROC_BIND=" + binding;
  if (binding == "none") line += " OMP_PROC_BIND=false";
  for (size_t at = 0; at < words_.size(); ++at) {
    // A count needs no quotes, so its word is quoted as if it were filled in.
    const std::string filled = fill_text(words_[at], {{"ranks", "1"}, {"threads", "1"}});
    line += " " + (base::shell_word(filled) == filled ? words_[at] : base::shell_word(words_[at]));
    if (launcher_ == Launcher::none || at != place_) continue;
    line += launcher_options(binding);
    // Open MPI passes on only its own variables to other nodes.
    if (launcher_ == Launcher::open_mpi)
      line += is_bound ? " -x OMP_NUM_THREADS -x OMP_PLACES -x OMP_PROC_BIND" : " -x OMP_NUM_THREADS";
  }
  return line;
}

}  // namespace perfcast::study
