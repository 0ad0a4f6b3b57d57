#include "instrument/guard/script/steps.h"

#include <sys/ptrace.h>

#include <csignal>
#include <sstream>

#include "instrument/guard/proc.h"
#include "instrument/trace/utilities.h"

namespace perfcast::guard {
namespace {

namespace protocol = trace::guard;

// A loop's length is unknown, so its samples lie ever further apart.
constexpr double sample_ratio = 1.7;
constexpr size_t most_noted_word_bytes = 2048;

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += word + protocol::word_end;
  return text;
}

std::string clock_of(const GuardedProcess& process) {
  return std::to_string(seconds_since_1970()) + " " + std::to_string(process.delay.seconds) + " " +
         std::to_string(process.delay.copying_seconds);
}

// Empty where the shell reads its commands from its input.
std::string text_of_script(const Launch& launch) {
  bool is_inline = false;
  const std::vector<std::string>& words = launch.final_words;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-') && !word.starts_with('+')) return is_inline ? word : launch.read(word);
    if (word.starts_with("--")) continue;
    is_inline |= word.find('c') != std::string::npos;
    if (word.ends_with('o') || word.ends_with('O')) ++i;
  }
  return "";
}

}  // namespace

// The guard may have the process repeat its call.
bool ScriptSteps::starts(GuardedProcess& process, const Launch& launch) {
  if (!process.may_start) process.may_start = decide(process, launch);
  return *process.may_start;
}

bool ScriptSteps::decide(GuardedProcess& process, const Launch& launch) {
  const Program& program = *process.next_program;
  if (launch.final_words.empty()) return true;
  if (program.name == "timeout") process.script.timed_words = launch.words;
  if (trace::is_wrapper(last_name(launch.final_words.front()))) return true;
  const bool is_work = !program.is_shell && !trace::is_utility(program.name);
  if (is_work) reads_.note_driver_of(process);
  if (process.step) process.step->has_other_nodes |= !program.launch.empty();
  if (!process.script.starts_steps) return true;
  // A shell that turns into another program has left its script.
  if (process.script.shell == process.id) process.script.id = process.script.outer;
  if (program.is_shell) {
    start_script(process, launch);
    return true;
  }
  process.script.starts_steps = false;
  return !is_work || !process.script.follows_shell || start_step(process, launch);
}

void ScriptSteps::start_script(GuardedProcess& process, const Launch& launch) {
  const std::string text = text_of_script(launch);
  const std::string name = hash_of(text);
  File(join(scratch_.subfolder(protocol::scripts_folder), name), O_WRONLY | O_CREAT | O_EXCL).write(text);
  process.script = {true, true, ++scripts_, process.script.id, process.id};
  scratch_.note(Note::script, std::to_string(process.script.id) + " " + std::to_string(process.script.outer) +
                                  " " + name + " " + joined(launch.words).substr(0, most_noted_word_bytes));
}

bool ScriptSteps::start_step(GuardedProcess& process, const Launch& launch) {
  const std::string input = link_target(descriptor_path(process.id, STDIN_FILENO)).value_or("");
  const SeriesTurn turn = series_.place(joined(launch.words) + joined(launch.environment) +
                                        link_target(proc_path(process.id, "cwd")).value_or("") +
                                        (input.starts_with('/') ? input : ""));
  series_starts_.try_emplace(turn.series, file_clock());
  const bool is_passed = passes_over(turn, launch);
  const std::vector<std::string>& words =
      process.script.timed_words.empty() ? launch.words : process.script.timed_words;
  scratch_.note(is_passed ? Note::step_passed : Note::step_began,
                std::to_string(++steps_) + " " + std::to_string(process.script.id) + " " +
                    std::to_string(turn.series) + " " + std::to_string(turn.index) + " " + clock_of(process) +
                    " " + joined(words).substr(0, most_noted_word_bytes));
  if (is_passed) {
    if (process.next_program->name != "sleep") reads_.mark_unfinished(series_starts_[turn.series]);
    return false;
  }
  process.step = running_[steps_] =
      std::make_shared<Step>(Step{.id = steps_,
                                  .series = turn.series,
                                  .process = process.id,
                                  .began = file_clock(),
                                  .is_sleep = process.next_program->name == "sleep",
                                  .has_other_nodes = !process.next_program->launch.empty()});
  // The script has made what comes through a pipe or a here-document.
  if (type_of(input) == 0 && input != link_target(descriptor_path(process.parent, STDIN_FILENO)).value_or(""))
    process.step->reads_changed = true;
  reads_.inherits(process, input);
  return true;
}

bool ScriptSteps::passes_over(const SeriesTurn& turn, const Launch& launch) {
  const auto next = next_samples_.find(turn.series);
  const std::shared_ptr<Step> last = last_samples_[turn.series];
  if (next == next_samples_.end() || !running_.empty() || !last || last->reads_changed ||
      std::ranges::any_of(last->own_inputs, launch.is_changed))
    return false;
  if (turn.index < next->second) return true;
  const bool is_first = next->second == 0;
  next->second = static_cast<size_t>(sample_ratio * static_cast<double>(turn.index)) + 1;
  return is_first;
}

void ScriptSteps::ended(const GuardedProcess& process) {
  reads_.ended(process);
  const std::shared_ptr<Step> step = process.step;
  if (!step || step->process != process.id) return;
  running_.erase(step->id);
  last_samples_[step->series] = step;
  if (step->is_cut_short) {
    for (const auto& other : processes_.all()) {
      if (other->step != step) continue;
      other->was_told_to_end = true;
      kill(other->id, SIGKILL);
    }
    if (!step->is_sleep) reads_.mark_unfinished(step->began);
  }
  size_t inputs = 0;
  for (const size_t file : std::exchange(step->inputs, {})) inputs += file;
  std::ostringstream text;
  text << step->id << " " << clock_of(process) << " " << step->is_cut_short << " " << step->has_other_nodes
       << " " << inputs << " " << step->reads_changed << " " << step->reads_false << " "
       << step->unfinished_input;
  scratch_.note(Note::step_ended, text.str());
}

void ScriptSteps::obey_orders() {
  std::istringstream orders(content_of(scratch_.path(protocol::step_orders_file)));
  char order = 0;
  for (size_t subject = 0; orders >> order >> subject;) {
    if (order == static_cast<char>(protocol::StepOrder::pass_over)) {
      next_samples_.try_emplace(subject, 0);
    } else if (running_.contains(subject)) {
      end_early(*running_[subject]);
    }
  }
}

// It is asked again at each tick, as another stop may swallow the interruption.
void ScriptSteps::end_early(Step& step) {
  Thread* first = processes_.find(step.process);
  if (!first || step.has_other_nodes || !first->process->first_call) {
    scratch_.note_once(Note::step_goes_on, std::to_string(step.id));
    return;
  }
  for (const auto& process : processes_.all()) {
    if (process->step.get() == &step) reads_.touch_outputs_of(*process);
  }
  first->process->must_exit = true;
  ptrace(PTRACE_INTERRUPT, step.process, 0, 0);
}

}  // namespace perfcast::guard
