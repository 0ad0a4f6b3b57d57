#include "collector/job/recipients.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <regex>
#include <sstream>

#include "base/proc_file.h"
#include "collector/command/launchers.h"
#include "collector/job/process_state.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/utilities.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

bool forwards_signals(std::string_view program) {
  return is_launcher(program) && !trace::is_listed(program, " ssh orted prted hydra_pmi_proxy ");
}

// It handles a signal by ending its workers, or by passing it on to any of them.
bool is_supervisor(const base::Process& process) {
  constexpr size_t most_words = 4;  // python -u -m MODULE
  const std::vector<std::string> words = words_of_process(process.id);
  return trace::is_wrapper(process.name) || process.name == "perfcast" ||
         std::any_of(words.begin(), words.begin() + static_cast<long>(std::min(words.size(), most_words)),
                     [](const fs::path& word) {
                       return trace::is_listed(word.filename().string(),
                                               " torchrun torch.distributed.run torch.distributed.launch "
                                               "accelerate accelerate-launch accelerate.commands.launch "
                                               "deepspeed deepspeed.launcher.launch horovodrun ");
                     });
}

bool has_trap_in(std::istream& script, int signal) {
  const std::regex trap(fmt::format(R"(^[^#]*\btrap\s.*[\s'"]((SIG)?{}|{})\s*([\w\s]*($|[;#&|)])))",
                                    sigabbrev_np(signal), signal),
                        std::regex::icase);
  constexpr size_t longest_line = 1000;  // std::regex recurses for each letter.
  for (std::string line; std::getline(script, line);) {
    if (line.size() < longest_line && std::regex_search(line, trap)) return true;
  }
  return false;
}

// With a trap on EXIT, bash catches every fatal signal and then dies of it, so only its text can tell. Shells
// catch SIGINT by themselves.
bool has_trap(pid_t shell, int signal) {
  if (disposition_of(shell, signal) != Disposition::handled) return false;
  if (signal != SIGINT && disposition_of(shell, SIGVTALRM) != Disposition::handled) return true;
  const std::vector<std::string> words = words_of_process(shell);
  const auto text = std::ranges::find(words, "-c");
  if (text != words.end() && text + 1 != words.end()) {
    std::istringstream script(text[1]);
    return has_trap_in(script, signal);
  }
  // Bash reads its script from this descriptor, whatever its folder is by now.
  const fs::path held = fmt::format("/proc/{}/fd/255", shell);
  std::error_code gone;
  if (!fs::is_regular_file(held, gone)) return false;
  std::ifstream script(held);
  return has_trap_in(script, signal);
}

// A script's `&` makes its command ignore SIGQUIT.
bool is_in_background(pid_t process) {
  return ((base::proc_field(fmt::format("/proc/{}/status", process), "SigIgn:", 16).value_or(0) >>
           (SIGQUIT - 1)) &
          1) != 0;
}

}  // namespace

ProcessTree::ProcessTree(int signal) : signal_(signal) {
  for (const base::Process& process : base::descendants(0)) {
    if (!process.zombie) children_.emplace(process.parent, process);
  }
}

std::vector<base::Process> ProcessTree::children_of(pid_t parent) const {
  std::vector<base::Process> found;
  for (auto [child, end] = children_.equal_range(parent); child != end; ++child) {
    // SignalRelay's witness blocks the signal, and would seem to handle it.
    const bool is_witness =
        words_of_process(child->second.id) == std::vector<std::string>{"sleep", "infinity"};
    if (!child->second.name.starts_with("perfcast-") && !is_witness) found.push_back(child->second);
  }
  return found;
}

std::vector<base::Process> ProcessTree::tasks_of(const fs::path& folder) const {
  std::vector<base::Process> tasks;
  for (std::vector<base::Process> open = children_of(0); !open.empty();) {
    const base::Process process = std::move(open.back());
    open.pop_back();
    if (process.name == "perfcast") continue;  // The owner, or the step that asks.
    // slurmstepd has the task's variables too, where we may read them.
    if (process.name != "slurmstepd" && variable_of_process(process.id, trace::folder_variable) == folder) {
      tasks.push_back(process);
    } else {
      std::ranges::move(children_of(process.id), std::back_inserter(open));
    }
  }
  return tasks;
}

void ProcessTree::visit(const base::Process& process, Path path, Recipients& found) const {
  const bool is_shell = is_shell_process(process.id);
  bool takes_it = false;
  if (is_launcher(process.name) && !is_shell) {
    if (forwards_signals(process.name) && !path.is_launched && !path.is_served)
      found.launchers.push_back(process);
    path.is_launched = true;
  } else {
    const Disposition disposition = disposition_of(process.id, signal_);
    takes_it = is_shell ? has_trap(process.id, signal_)
                        : disposition == Disposition::handled && !is_supervisor(process);
    const bool would_die = !takes_it && disposition != Disposition::ignored;
    found.would_kill |= would_die;
    found.would_kill_a_rank |= would_die && path.is_launched;
    if (takes_it && !path.is_served)
      (path.is_launched ? found.rank_handlers : found.handlers).push_back(process);
  }
  for (const base::Process& child : children_of(process.id)) {
    // A shell runs its trap only once the command in the foreground has ended.
    const bool is_served = takes_it && (!is_shell || is_in_background(child.id));
    visit(child, {path.is_launched, path.is_served || is_served}, found);
  }
}

Recipients ProcessTree::recipients_below(const std::vector<base::Process>& roots) const {
  Recipients found;
  for (const base::Process& root : roots) visit(root, {}, found);
  return found;
}

}  // namespace perfcast::collector
