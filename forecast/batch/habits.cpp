#include "forecast/batch/habits.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "collector/command/shell_lexer.h"

namespace perfcast::forecast {
namespace {

using collector::ShellToken;

// Each costs a call to the file server.
constexpr size_t most_names = 1000;

void add_names(std::string_view text, std::set<std::string>& names) {
  constexpr std::string_view separators = " \t\n\"'`=,:;<>()[]{}|&";
  for (size_t start = 0; (start = text.find_first_not_of(separators)) != std::string_view::npos;) {
    text.remove_prefix(start);
    const std::string_view name = text.substr(0, text.find_first_of(separators));
    if (names.size() < most_names) names.emplace(name);
    text.remove_prefix(name.size());
  }
}

}  // namespace

ScriptHabits habits_of(std::string_view text) {
  ScriptHabits habits;
  std::string code;  // without comments
  bool has_background = false;
  collector::ShellLexer lexer(text);
  for (size_t end = 0; end < text.size();) {
    const std::optional<ShellToken> token = lexer.next();
    // What follows a stray quote, as in another language, counts whole.
    const std::string_view piece = token ? token->text : lexer.is_whole() ? "" : text.substr(end);
    end = token ? token->begin + piece.size() : text.size();
    if (code.ends_with("[ -f ") || code.ends_with("[ -e ") || code.ends_with("[ -s ") ||
        code.ends_with("! -f ") || code.ends_with("! -e ") || code.ends_with("test -f "))
      add_names(piece, habits.tested_files);
    code.append(piece) += ' ';
    has_background |= piece == "&";
    if (!token || token->kind == ShellToken::Kind::word || piece.starts_with('<'))
      add_names(piece, habits.names);
    for (const std::string_view row : lexer.here_rows()) {
      code.append(row) += ' ';
      add_names(row, habits.names);
    }
  }
  const auto first_of = [&](const std::vector<std::string>& words) {
    const auto found = std::ranges::find_if(
        words, [&](const std::string& word) { return code.find(word) != std::string::npos; });
    return found == words.end() ? "" : *found;
  };
  habits.runs_srun = std::ranges::any_of(
      habits.names, [](const std::string& name) { return name == "srun" || name.ends_with("/srun"); });
  habits.runs_mpirun = !first_of({"mpirun ", "mpiexec"}).empty();
  habits.runs_sbatch = !first_of({"sbatch "}).empty();
  habits.counts_its_ranks = !first_of({"-np ", "-n "}).empty();
  habits.has_steps_side_by_side =
      habits.runs_srun &&
      (has_background || !first_of({"parallel ", "xargs ", "--exact", "--exclusive"}).empty());
  habits.reads_time_limit = first_of({"SLURM_JOB_END_TIME"});
  if (!first_of({"squeue", "scontrol", "sacct"}).empty() && habits.reads_time_limit.empty())
    habits.reads_time_limit = first_of({"TimeLimit", "Timelimit", "timelimit", "TimeLeft", "timeleft",
                                        "EndTime", "endtime", "%L", "%l", "%e"});
  habits.counts_on_memory = first_of({"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_GPU"});
  if (habits.runs_srun && habits.counts_on_memory.empty())
    habits.counts_on_memory = first_of({"--mem-per-cpu", "--mem-per-gpu", "--mem=", "--mem "});
  return habits;
}

}  // namespace perfcast::forecast
