#include "study/file/placement.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "base/cores.h"
#include "base/number.h"
#include "base/process.h"
#include "base/text.h"
#include "collector/command/naming.h"
#include "study/file/launch_line.h"

namespace perfcast::study {
namespace {

constexpr size_t most_placed_cores = 1 << 20;

std::optional<size_t> count_in_variable(const char* name) { return count_in_word(base::variable_text(name)); }

size_t own_cores(bool has_launcher) {
  const std::optional<size_t> tasks = has_launcher ? count_in_variable("SLURM_NTASKS") : std::nullopt;
  return tasks ? *tasks * count_in_variable("SLURM_CPUS_PER_TASK").value_or(1) : base::allowed_cores().size();
}

// Those that fill the cores evenly, and the powers of two, which many programs need.
std::vector<std::string> counts_up_to(size_t cores, size_t usual) {
  std::vector<std::string> counts;
  for (size_t count = 1; count <= cores; ++count) {
    if (cores % count == 0 || std::has_single_bit(count) || count == usual)
      counts.push_back(std::to_string(count));
  }
  return counts;
}

// A trial has no standard input, so its line names the file that the command was given.
std::string own_input(const base::Warn& warn) {
  namespace fs = std::filesystem;
  std::error_code unnamed;
  const fs::path file = fs::canonical("/dev/stdin", unnamed);
  if (fs::is_regular_file(file, unnamed)) return " < " + base::shell_word(fs::proximate(file).string());
  if (int waiting = 0;
      isatty(STDIN_FILENO) == 0 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0)
    throw base::BadInput("what is piped in could serve only one trial",
                         "save it and add < FILE, or add < /dev/null");
  if (fs::is_fifo("/dev/stdin", unnamed))
    warn("no trial reads the pipe on standard input; if the job needs it, add < FILE");
  return "";
}

Setting placed(const std::string& key, Setting::Type type, const std::string& spelling = {}) {
  return {"the command", 1, key, type, spelling};
}

}  // namespace

Study placement_study(const std::vector<std::string>& command, std::optional<size_t> cores,
                      const base::Params& fixed, const base::Warn& warn) {
  using Type = Setting::Type;
  const LaunchLine line(command);
  if (!cores) cores = own_cores(line.has_ranks());
  if (*cores > most_placed_cores)
    throw base::BadInput(fmt::format("--cores takes up to {}", most_placed_cores));
  if (!line.has_ranks())
    warn("only threads and their binding are searched; for ranks too, start the command with mpirun or srun");
  const size_t ranks = line.has_ranks() ? line.ranks().value_or(*cores) : 1;
  const size_t threads =
      line.threads().value_or(count_in_variable("OMP_NUM_THREADS").value_or(line.has_ranks() ? 1 : *cores));

  Setting parameters = placed("parameters", Type::table);
  Setting usual = placed("default", Type::table);
  const auto add = [&](const char* name, const std::vector<std::string>& values, const std::string& own) {
    const Type type = base::parse_number(own) ? Type::integer : Type::word;
    Setting& list = parameters.parts.emplace_back(placed(name, Type::list));
    for (const std::string& value : values) list.parts.push_back(placed(name, type, value));
    usual.parts.push_back(placed(name, type, own));
  };
  if (line.has_ranks()) add("ranks", counts_up_to(*cores, ranks), std::to_string(ranks));
  add("threads", counts_up_to(*cores, threads), std::to_string(threads));
  const std::vector<std::string> bindings = line.bindings();
  add(binding_parameter, bindings, bindings.front());

  const std::string used = line.has_ranks() ? "ranks * threads" : "threads";
  const std::string input = own_input(warn);
  Setting file = placed("", Type::table);
  file.parts = {placed("app", Type::word, collector::default_app(command)),
                placed("command", Type::word, line.with_binding(bindings.front()) + input),
                placed("constraints", Type::word, fmt::format("{} <= {}", used, *cores)),
                placed("cores", Type::word, used), parameters};
  if (ranks * threads <= *cores) file.parts.push_back(usual);
  Study study = study_in(file, std::filesystem::current_path() / "-", fixed, warn, {binding_parameter});
  if (fixed.contains(binding_parameter) && std::ranges::count(bindings, fixed.at(binding_parameter)) == 0)
    throw base::BadInput("there is no binding " + fixed.at(binding_parameter),
                         fmt::format("choose from: {}", fmt::join(bindings, ", ")));
  for (const std::string& binding : bindings)
    study.recipe.bound_commands[binding] = line.with_binding(binding) + input;
  return study;
}

}  // namespace perfcast::study
