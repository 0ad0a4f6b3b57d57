#include "forecast/batch/probing.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "base/files.h"
#include "base/number.h"
#include "base/process.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "collector/probe/batch_probe.h"
#include "collector/probe/scratch_folder.h"
#include "forecast/batch/habits.h"
#include "forecast/probe/probe.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;
using collector::BatchProbe;
using collector::BatchProbeOutput;

// Without a model, as many scripts that have nothing in common are named `job`.
std::string probe_line(const ScriptJob& job, const ScriptProbeOptions& options) {
  std::vector<std::string> words = {fs::read_symlink("/proc/self/exe"),
                                    "predict",
                                    "--json",
                                    "--files",
                                    "--at-least",
                                    "--no-model",
                                    "--store",
                                    fs::absolute(options.store)};
  std::ranges::copy(options.flags, std::back_inserter(words));
  words.emplace_back("--");
  std::ranges::copy(job.command(), std::back_inserter(words));
  std::ranges::transform(words, words.begin(), base::shell_word);
  return fmt::format("exec {}", fmt::join(words, " "));
}

// What Slurm would tell the job of itself. With a job's id or nodes, a library may go looking for Slurm, so
// those are only for a script that names them.
std::map<std::string, std::string> variables_of_slurm(const ScriptJob& job) {
  const std::string tasks = std::to_string(job.tasks());
  const std::string cpus = std::to_string(job.tasks() * job.count("cpus-per-task").value_or(1));
  std::map<std::string, std::string> variables = {{"SLURM_SUBMIT_DIR", fs::current_path()},
                                                  {"SLURM_CPUS_ON_NODE", cpus}};
  if (job.options().has("cpus-per-task"))
    variables["SLURM_CPUS_PER_TASK"] = *job.options().value("cpus-per-task");
  const std::map<std::string, std::string> telling = {
      {"SLURM_JOB_ID", "0"},
      {"SLURM_JOBID", "0"},
      {"SLURM_ARRAY_JOB_ID", "0"},
      {"SLURM_JOB_NAME", job.options().value("job-name").value_or("")},
      {"SLURM_NTASKS", tasks},
      {"SLURM_NPROCS", tasks},
      {"SLURM_NTASKS_PER_NODE", tasks},
      {"SLURM_TASKS_PER_NODE", tasks},
      {"SLURM_JOB_CPUS_PER_NODE", cpus},
      {"SLURM_NNODES", "1"},
      {"SLURM_JOB_NUM_NODES", "1"},
      {"SLURM_PROCID", "0"},
      {"SLURM_JOB_NODELIST", "localhost"},
      {"SLURM_NODELIST", "localhost"},
      {"SLURMD_NODENAME", "localhost"},
      {"SLURM_JOB_PARTITION", job.options().value("partition").value_or("")}};
  for (const auto& [name, value] : telling) {
    if (job.script.text.find(name) != std::string::npos) variables[name] = value;
  }
  // Open MPI takes this one to mean that it has been given nodes.
  if (variables.contains("SLURM_JOBID"))
    variables.insert({{"OMPI_MCA_ras", "^slurm"},
                      {"OMPI_MCA_plm", "^slurm"},
                      {"PRTE_MCA_ras", "^slurm"},
                      {"PRTE_MCA_plm", "^slurm"}});
  return variables;
}

// What `--export=NAME=VALUE` gives to the script.
void add_exported(const ScriptJob& job, std::map<std::string, std::string>& variables) {
  for (const std::string& item : base::split(job.options().value("export").value_or(""), ',')) {
    if (const size_t equals = item.find('='); equals != std::string::npos)
      variables[item.substr(0, equals)] = item.substr(equals + 1);
  }
}

// Its warnings and its status go straight to the user.
BatchProbeOutput run_here(const ScriptJob& job, const BatchProbe& probe, const fs::path& store) {
  const base::StopSignals signals;
  const collector::ScratchFolder scratch(store);
  const fs::path answer = fs::absolute(scratch.path() / "answer");
  base::Command command{
      .words = {"/bin/bash", "-c",
                fmt::format("cd {} && {} < {} > {}", base::shell_word(job.folder().string()), probe.line,
                            base::shell_word(job.options().value("input").value_or("/dev/null")),
                            base::shell_word(answer.string()))},
      .signal_at_our_death = SIGTERM};
  if (base::variable_text("SLURM_JOB_ID").empty()) command.environment = variables_of_slurm(job);
  add_exported(job, command.environment);
  for (const std::string& variable : probe.variables)
    command.environment[variable.substr(0, variable.find('='))] = variable.substr(variable.find('=') + 1);
  sigset_t none;
  sigemptyset(&none);
  const pid_t child = base::start(command, none);
  constexpr double poll_seconds = 0.05;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0 && signals.caught() == 0) signals.sleep(poll_seconds);
  if (signals.caught() == 0)
    return {.out = fs::exists(answer) ? base::read_file(answer) : "", .status = status};
  kill(child, signals.caught());
  waitpid(child, &status, 0);
  throw base::Interrupted(signals.caught());
}

std::vector<BatchProbeOutput> run_all_here(const ScriptJob& job, const std::vector<BatchProbe>& probes,
                                           const fs::path& store) {
  if (habits_of(job.script.text).runs_srun && base::variable_text("SLURM_JOB_ID").empty())
    throw base::BadInput(job.name + " runs srun, which needs a job's nodes",
                         "leave out --here, or use it within salloc");
  std::vector<BatchProbeOutput> outputs;
  for (const BatchProbe& probe : probes) {
    if (outputs.emplace_back(run_here(job, probe, store)).status != 0) break;
  }
  return outputs;
}

std::vector<TaskForecast> probe_tasks(const ScriptJob& job, const std::vector<std::optional<uint32_t>>& tasks,
                                      const ScriptProbeOptions& options, const base::Warn& warn) {
  const auto name_of = [&](size_t place) {
    return tasks[place] ? fmt::format("task {} of {}", *tasks[place], job.name) : job.name;
  };
  std::vector<BatchProbe> probes;
  probes.reserve(tasks.size());
  for (const std::optional<uint32_t> task : tasks)
    probes.push_back({probe_line(job, options), job.options(),
                      task ? slurm::task_variables(job.array().value(), *task) : std::vector<std::string>(),
                      options.longest_seconds});
  const auto announce = [&](size_t place, const std::string& id) {
    options.tell(fmt::format("The probe of {} is job {}; waiting for it.", name_of(place), id));
  };
  const std::vector<BatchProbeOutput> outputs =
      options.is_here ? run_all_here(job, probes, options.store)
                      : collector::run_batch_probes(probes, options.store, announce, warn);

  std::vector<TaskForecast> forecasts;
  std::set<std::string> told;
  for (size_t place = 0; place < outputs.size(); ++place) {
    const BatchProbeOutput& output = outputs[place];
    if (output.failure) throw JobFailed(output.failure->what(), output.failure->fix(), output.err);
    if (output.status != 0) throw JobFailed("the probe of " + name_of(place) + " has failed", "", output.err);
    for (const std::string& line : base::split(output.err, '\n')) {
      constexpr std::string_view mark = "warning: ";
      if (line.starts_with(mark) && told.insert(line).second) warn(line.substr(mark.size()));
    }
    if (const size_t last = output.err.find("The job's last lines:");
        last != std::string::npos && told.emplace().second) {
      for (const std::string& line : base::split(output.err.substr(last), '\n')) options.tell(line);
    }
    forecasts.push_back(task_forecast_from(output.out, tasks[place]));
  }
  return forecasts;
}

ScriptForecast probe_array(const ScriptJob& job, const std::vector<uint32_t>& all,
                           const ScriptProbeOptions& options, const base::Warn& warn) {
  const std::vector<uint32_t> chosen = tasks_to_probe(all);
  std::vector<TaskForecast> tasks = probe_tasks(job, {chosen.begin(), chosen.end()}, options, warn);
  const std::optional<UnreadInput> larger = chosen.size() < all.size() ? larger_input(tasks) : std::nullopt;
  ScriptForecast whole = worst_of(std::move(tasks), all.size());
  if (!larger) return whole;
  if (larger->task && std::ranges::binary_search(all, *larger->task)) {
    // It is no sample of the others.
    ScriptForecast both = worst_of({whole.worst, probe_tasks(job, {larger->task}, options, warn).front()}, 2);
    whole.tasks.insert(std::ranges::upper_bound(whole.tasks, larger->task, {}, &TaskForecast::task),
                       both.tasks.back());
    whole.worst = std::move(both.worst);
  } else {
    whole.worst.doubt(fmt::format("{} is {:.2g} times as large as any input of the tasks that were probed",
                                  larger->file.filename().string(), larger->ratio));
  }
  return whole;
}

// Fewer cores make a job slower, which is safe. But it may start fewer processes on them.
void allow_for_this_machine(const ScriptJob& job, TaskForecast& worst) {
  const int cpus = job.tasks() * job.count("cpus-per-task").value_or(1);
  const ScriptHabits habits = habits_of(job.script.text);
  const double own_tasks = base::parse_number(base::variable_text("SLURM_NTASKS")).value_or(1);
  const auto own_cpus = static_cast<int>(std::thread::hardware_concurrency());
  if (!habits.counts_its_ranks &&
      ((habits.runs_srun && own_tasks < job.tasks()) || (habits.runs_mpirun && own_cpus < job.tasks())))
    worst.why_memory_stays = "it has started fewer ranks here than its job will";
  if (cpus > own_cpus || job.count("nodes") > 1)
    worst.caveats.push_back(
        fmt::format("it asks for {} CPUs, and was probed on one machine with {}", cpus, own_cpus));
}

}  // namespace

ScriptForecast probe_script(const ScriptJob& job, const ScriptProbeOptions& options, const base::Warn& warn) {
  const std::optional<slurm::JobArray> array = job.array();
  ScriptForecast whole = array ? probe_array(job, array->tasks, options, warn)
                               : worst_of(probe_tasks(job, {std::nullopt}, options, warn), 1);
  if (options.is_here) allow_for_this_machine(job, whole.worst);
  const ScriptHabits habits = habits_of(job.script.text);
  if (whole.worst.probe.at("srun") && !habits.runs_srun && !habits.runs_mpirun && !job.options().has("mem"))
    whole.worst.why_memory_stays = "with --mem, the steps that its programs start may wait for each other";
  return whole;
}

}  // namespace perfcast::forecast
