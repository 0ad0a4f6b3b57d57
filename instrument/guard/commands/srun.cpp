#include "instrument/guard/commands/srun.h"

#include <array>
#include <map>

#include "instrument/trace/srun_options.h"

namespace perfcast::guard {
namespace {

using trace::SrunComponent;
using trace::SrunOption;

// Later ones win, and an option wins over all.
constexpr std::array<std::pair<const char*, const char*>, 13> option_variables{
    {{"SLURM_STDINMODE", "--input"},
     {"SLURM_STDOUTMODE", "--output"},
     {"SLURM_STDERRMODE", "--error"},
     {"SRUN_INPUT", "--input"},
     {"SRUN_OUTPUT", "--output"},
     {"SRUN_ERROR", "--error"},
     {"SLURM_OPEN_MODE", "--open-mode"},
     {"SLURM_REMOTE_CWD", "--chdir"},
     {"SLURM_WORKING_DIR", "--chdir"},
     {"SLURM_TASK_PROLOG", "--task-prolog"},
     {"SLURM_TASK_EPILOG", "--task-epilog"},
     {"SLURM_BCAST", "--bcast"},
     {"SLURM_SRUN_MULTI", "--multi-prog"}}};

// Such as "jt" for "out.%j.%4t".
std::string letters_in(const std::string& pattern) {
  std::string letters;
  for (size_t at = pattern.find('%'); at != std::string::npos; at = pattern.find('%', at + 1)) {
    at = pattern.find_first_not_of("0123456789", at + 1);
    if (at == std::string::npos) break;
    letters += pattern[at];
  }
  return letters;
}

// srun itself opens a file that is the same for all tasks, and is under the guard. slurmstepd opens any
// other.
bool is_opened_on_nodes(const std::string& pattern) {
  return letters_in(pattern).find_first_not_of("%AajJsux") != std::string::npos;
}

class SrunOptionList {
 public:
  SrunOptionList(std::vector<SrunOption>& given, const Environment& environment) : given_(given) {
    for (const auto& [name, option] : option_variables) {
      if (const auto value = environment.get(name)) values_[option] = *value;
    }
    for (const SrunOption& option : given) values_[option.name] = option.value.value_or("");
  }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::string operator[](const std::string& name) const { return has(name) ? values_.at(name) : ""; }

  std::string take(const std::string& name) {
    std::erase_if(given_, [&](const SrunOption& option) { return option.name == name; });
    taken.push_back(name);
    return (*this)[name];
  }

  std::vector<std::string> taken;

 private:
  std::vector<SrunOption>& given_;
  std::map<std::string, std::string> values_;
};

// Each line has ranks, then a command.
std::string guard_programs(const std::string& file, const std::vector<std::string>& guard,
                           const SrunContext& context) {
  std::string text;
  std::string prefix;
  for (const std::string& word : guard) prefix += " '" + word + "'";
  bool continues = false;
  for (std::string& line : split(context.read(file), '\n')) {
    const size_t ranks = line.find_first_not_of(" \t");
    const size_t gap = line.find_first_of(" \t", ranks);
    if (!continues && gap != std::string::npos && line[ranks] != '#') line.insert(gap, prefix);
    continues = line.ends_with('\\');
    text += line + "\n";
  }
  std::string copy = join(context.scratch.subfolder("programs"), hash_of(text));
  if (!File(copy, O_WRONLY | O_CREAT).write(text)) throw Errno{errno};
  return copy;
}

// Returns the names of the options that Slurm must not get.
std::vector<std::string> guard_component(SrunComponent& component, const Environment& environment,
                                         const SrunContext& context, Invocation& task) {
  SrunOptionList options(component.options, environment);
  for (const char* name :
       {"--task-prolog", "--task-epilog", "--bb", "--bbf", "--container-save", "--container-name"}) {
    if (options.has(name) && !trace::is_keyword(options[name], "none"))
      throw Refusal{std::string("Slurm itself carries out srun's ") + name +
                    ", where the guard cannot follow"};
  }
  if (options.has("--mail-type")) context.scratch.note_once(Note::held_back, "srun's mail");
  if (options.has("--bcast")) context.scratch.note_once(Note::hindered, "srun's --bcast was left out");
  options.take("--mail-type");
  options.take("--bcast");
  options.take("--profile");
  for (const auto& [name, stream] :
       {std::pair("--input", &task.input), {"--output", &task.output}, {"--error", &task.errors}}) {
    if (options.has(name)) *stream = is_opened_on_nodes(options[name]) ? options.take(name) : "";
  }
  if (task.errors.empty() && !options.has("--error")) task.errors = task.output;
  task.appends |= options["--open-mode"].starts_with('a') || options["--open-mode"].starts_with('A');
  task.folder = context.unreal_folder(options.has("--chdir") ? options["--chdir"] : ".");
  if (!task.folder.empty()) {
    options.take("--chdir");
    component.options.push_back({"--chdir", "/"});
  }
  std::vector<std::string>& command = component.command;
  if (command.empty()) return options.taken;
  if (!options.has("--job-name") && !environment.get("SLURM_JOB_NAME"))
    component.options.push_back({"--job-name", last_name(command[0])});
  const std::vector<std::string> guard = words_before_command(task);
  if (options.has("--multi-prog")) {
    command[0] = guard_programs(command[0], guard, context);
  } else {
    command.insert(command.begin(), guard.begin(), guard.end());
  }
  return options.taken;
}

std::string slurm_variable(char letter) {
  static const std::map<char, const char*> names = {
      {'t', "SLURM_PROCID"},   {'n', "SLURM_NODEID"},       {'N', "SLURMD_NODENAME"},
      {'j', "SLURM_JOB_ID"},   {'s', "SLURM_STEP_ID"},      {'x', "SLURM_JOB_NAME"},
      {'u', "SLURM_JOB_USER"}, {'A', "SLURM_ARRAY_JOB_ID"}, {'a', "SLURM_ARRAY_TASK_ID"}};
  if (letter == '%') return "%";
  if (letter == 'J') return slurm_variable('j') + "." + slurm_variable('s');
  if (letter == 'A' && variable(names.at('A')).empty()) return slurm_variable('j');
  return names.contains(letter) ? variable(names.at(letter)) : std::string{'%', letter};
}

}  // namespace

std::vector<std::string> guard_srun(const std::vector<std::string>& words, Environment& environment,
                                    const SrunContext& context) {
  std::vector<SrunComponent> components = trace::parse_srun(words);
  std::vector<std::string> guarded = {words[0]};
  std::vector<std::string> taken;
  Invocation task = context.task;  // A component inherits the streams of the one before.
  for (SrunComponent& component : components) {
    // A site's script of this name may have been handled already.
    const std::string program = component.command.empty() ? "" : component.command[0];
    if (program != guard_path() && !is_within(program, context.scratch.path("programs")))
      std::ranges::copy(guard_component(component, environment, context, task), std::back_inserter(taken));
    if (&component != &components.front()) guarded.emplace_back(":");
    // With each value attached to its option, a wrong guess at an unknown option makes srun fail. It never
    // makes srun take one of the job's words for its program.
    for (const SrunOption& option : component.options) {
      const bool is_long = option.name.starts_with("--");
      guarded.push_back(option.name + (option.value && is_long ? "=" : "") + option.value.value_or(""));
      if (!is_long && option.value == "") guarded.emplace_back();
    }
    guarded.insert(guarded.end(), component.command.begin(), component.command.end());
  }
  for (const auto& [name, option] : option_variables) {
    if (std::ranges::count(taken, option) > 0) environment.unset(name);
  }
  return guarded;
}

bool names_each_task(const std::string& pattern) {
  return letters_in(pattern).find('t') != std::string::npos;
}

std::string expand_file_pattern(const std::string& pattern) {
  std::string name;
  if (pattern.find('\\') != std::string::npos) {
    std::ranges::remove_copy(pattern, std::back_inserter(name), '\\');
    return name;
  }
  for (size_t at = 0; at < pattern.size(); ++at) {
    const size_t letter = pattern.find_first_not_of("0123456789", at + 1);
    if (pattern[at] != '%' || letter == std::string::npos) {
      name += pattern[at];
      continue;
    }
    constexpr size_t most_digits = 10;  // as in Slurm
    const size_t width = std::min<size_t>(std::strtoul(&pattern[at + 1], nullptr, 10), most_digits);
    const std::string value = slurm_variable(pattern[letter]);
    if (std::isdigit(value[0])) name.append(width - std::min(width, value.size()), '0');
    name += value;
    at = letter;
  }
  return name;
}

}  // namespace perfcast::guard
