#include "collector/probe/probed_job.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <utility>

#include "base/files.h"
#include "collector/job/environment.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/feature_names.h"
#include "instrument/trace/success.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;
using trace::guard::Directive;
using trace::guard::GuardSetting;
using trace::guard::Note;

// What a job saves on SIGTERM is of no use, so it gets time only to release what it holds.
constexpr double in_place_grace_seconds = 0.2;
// The guard waits for other nodes and for srun, and may have much to remove.
constexpr double longest_guard_stop_seconds = 60;
constexpr double longest_obeying_seconds = 10;
constexpr double obeying_poll_seconds = 0.02;
// Each step of a script that has skipped must be read.
constexpr size_t group_of_skipping = 400;
// What a script prints ahead of a step may be read this much later.
constexpr double output_delay_seconds = 0.2;
constexpr size_t read_error_bytes = 16 << 10;

std::string guard_settings(const std::map<std::string, std::string>& settings) {
  std::string entries;
  const auto add = [&](GuardSetting kind, const std::map<std::string, std::string>& variables) {
    for (const auto& [name, value] : variables)
      entries += fmt::format("{}{}={}{}", static_cast<char>(kind), name, value, '\0');
  };
  add(GuardSetting::fallback, settings);
  add(GuardSetting::fallback, default_settings());
  add(GuardSetting::list, list_heads());
  if (const char* temporary = std::getenv("TMPDIR")) add(GuardSetting::own, {{"TMPDIR", temporary}});
  return entries;
}

// From RANK.HOST.PID.START.trace.
std::string process_of(const fs::path& trace_file) {
  const std::string name = trace_file.stem().stem();
  return name.substr(name.find('.') + 1);
}

// Whether one of the job's scripts has a line that prints this word.
bool is_echoed(const std::string& label, const Script& script) {
  return std::ranges::any_of(script.scripts, [&](const StartedScript& one) {
    const std::set<std::string>& words = one.plan->echoed_words;
    return label.empty() ? !words.empty() : words.contains(label);
  });
}

std::string end_of(const fs::path& path) {
  std::ifstream file(path, std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg() - std::streamoff{read_error_bytes}, 0));
  std::string text(read_error_bytes, '\0');
  text.resize(file.read(text.data(), read_error_bytes).gcount());
  return text;
}

}  // namespace

ProbedJob::ProbedJob(const std::vector<std::string>& command, const fs::path& store, ProbeMode mode,
                     const std::optional<ProgressPattern>& progress)
    : in_place_(mode == ProbeMode::in_place), scratch_(store), output_([this](std::string_view bytes) {
        if (finder_) finder_->take(bytes);
      }) {
  if (!progress) finder_.emplace();
  if (!base::find_program(command.front()))
    throw base::BadInput(fmt::format("cannot start {}: no such program", command.front()));
  const fs::path& folder = scratch_.path();
  std::map<std::string, std::string> settings = {
      {trace::folder_variable, folder / trace::guard::traces_folder}, {trace::counters_variable, "none"}};
  settings.merge(prompt_output_settings(progress.has_value()));
  base::write_file(folder / trace::guard::environment_file, guard_settings(settings));
  base::write_file(folder / trace::guard::order_file, std::string{static_cast<char>(Directive::run)});
  fs::create_directories(folder / trace::guard::traces_folder / trace::moves_folder);
  if (mode == ProbeMode::skipping)
    base::write_file(folder / trace::guard::traces_folder / trace::orders_file, "");

  base::Command launch{
      .words = {guard_program(), folder, in_place_ ? "--in-place" : "--first", "--"},
      .environment = job_environment(folder, settings, in_place_ ? fs::path() : guard_program()),
      .output = output_.entrance(),
      .signal_at_our_death = trace::guard::order_signal};
  launch.words.insert(launch.words.end(), command.begin(), command.end());
  // Or mpirun waits a second to end its ranks.
  launch.environment["OMPI_MCA_odls_base_sigkill_timeout"] = "0";
  job_.emplace(launch, TapOptions{progress});
  output_.start_reading();
  if (finder_) finder_->watch(getpid());
}

ProbedJob::~ProbedJob() { stop(); }

std::optional<Ending> ProbedJob::wait(double seconds) {
  ending_ = job_->wait(seconds);
  if (ending_ && ending_->signal == 0 && !ending_->is_out_of_memory &&
      trace::is_success(ending_->exit_status))
    ending_->status = base::Status::ok;
  if (!ending_) contention_.look(job_->elapsed());
  notes_.read_new();
  check_refusal();
  return ending_;
}

void ProbedJob::check_refusal() {
  std::vector<std::string> reasons = notes_[Note::refused];
  reasons.push_back(output_.refusal());
  for (const std::string& file : notes_[Note::launch_errors]) reasons.push_back(refusal_in(end_of(file)));
  std::erase(reasons, "");
  if (reasons.empty()) return;
  throw base::Error(
      "the probe cannot guard this job: " + reasons.front(),
      "nothing was changed; to probe without the guard, add --in-place and use a copy of the folder");
}

// The notes are read last, so that they cover all that the traces tell of.
Timeline ProbedJob::timeline(Discount discount) {
  Timeline timeline{job_->started()};
  std::vector<std::string> processes;
  for (const fs::path& file : sample_trace_files(scratch_.path() / trace::guard::traces_folder,
                                                 is_cut_off_ ? group_of_skipping : sample_group)) {
    add_trace(timeline, base::read_file(file));
    processes.resize(timeline.traces.size(), process_of(file));
  }
  notes_.read_new();
  const GuardDelays& delays = notes_.delays(discount);
  for (size_t i = 0; i < processes.size(); ++i) {
    trace::Trace& trace = timeline.traces[i];
    delays.take_off(trace.program == trace::output_program ? delays.pacemaker() : processes[i], trace);
  }
  close_ended_steps(timeline);
  return timeline;
}

// A step that was ended early was the only one at work, and its processes had no time to close their traces.
void ProbedJob::close_ended_steps(Timeline& timeline) {
  const std::vector<ScriptStep>& steps = notes_.script(Discount::sure).steps;
  const auto last =
      std::ranges::find(steps.rbegin(), steps.rend(), ScriptStep::Fate::ended_early, &ScriptStep::fate);
  if (last == steps.rend()) return;
  if (std::exchange(last_ended_early_, last->id) != last->id) {
    if (job_->tap()) job_->tap()->restart_progress();
    if (finder_) finder_->forget();
  }
  const double ended = notes_.script(Discount::likely).steps[last->id - 1].ended;
  for (trace::Trace& process : timeline.traces) process.ended |= process.started < ended;
}

double ProbedJob::elapsed(Discount discount) const {
  constexpr double shortest_seconds = 1e-3;
  const GuardDelays& delays = notes_.delays(discount);
  if (!ending_) return std::max(job_->elapsed() - delays.delay_of(delays.pacemaker()), shortest_seconds);
  double likely = 0;
  double sure = 0;
  for (const std::string& text : notes_[Note::end]) std::istringstream(text) >> likely >> sure;
  return std::max(ending_->seconds - (discount == Discount::likely ? likely : sure), shortest_seconds);
}

std::vector<NodeMemory> ProbedJob::memory() const {
  std::vector<NodeMemory> nodes = read_memory_logs(scratch_.path() / trace::guard::traces_folder);
  for (NodeMemory& node : nodes) {
    double before = 0;
    for (MemorySample& sample : node.samples)
      before = sample.seconds =
          std::max(notes_.delays(Discount::likely).undelayed(sample.seconds) - job_->started(), before);
  }
  return nodes;
}

Printed ProbedJob::printed(Discount discount) {
  Printed found = finder_ ? finder_->printed() : Printed{};
  const double delay = job_->elapsed() - elapsed(discount);
  const std::vector<ScriptStep>& steps = script(discount).steps;
  for (PrintedCounter& counter : found.counters) {
    for (PrintedPosition& mark : counter.marks) mark.seconds -= delay;
    // A pass of an earlier step says nothing of how many this one has.
    if (steps.size() > 1 && counter.earlier_pass_seconds - delay < steps.back().began + output_delay_seconds)
      counter.passes = 1;
  }
  // An earlier step's are over, and the script's own count the steps that the probe goes through itself.
  std::erase_if(found.counters, [&](const PrintedCounter& counter) {
    if (steps.empty()) return false;
    const double since = counter.marks.back().seconds - steps.back().began;
    return (steps.size() > 1 && since < 0) ||
           (since < output_delay_seconds && counter.kind != CounterKind::known &&
            is_echoed(counter.label, script(discount)));
  });
  return found;
}

void ProbedJob::give(Directive order) {
  std::fstream(scratch_.path() / trace::guard::order_file) << static_cast<char>(order);
  job_->signal(trace::guard::order_signal);
}

std::optional<std::string> ProbedJob::cut_off() {
  if (in_place_) return "it runs without the guard";
  for (const Directive order : {Directive::publish, Directive::cut}) {
    give(order);
    for (const double until = job_->elapsed() + longest_obeying_seconds; !notes_.all_have_obeyed(order);) {
      if (wait(obeying_poll_seconds)) return "it has ended";
      if (job_->elapsed() > until) return "one of its nodes does not answer";
    }
  }
  const std::vector<std::string> reasons = notes_[Note::cannot_cut];
  return reasons.empty() ? std::nullopt : std::optional(reasons.front());
}

std::optional<std::string> ProbedJob::append_order(const fs::path& file, std::string_view bytes) {
  if (auto reason = is_cut_off_ ? std::nullopt : cut_off()) return reason;
  is_cut_off_ = true;
  std::ofstream orders(scratch_.path() / file, std::ios::app);
  (orders << bytes).flush();
  return orders ? std::nullopt : std::optional<std::string>("its scratch folder cannot be written");
}

std::optional<std::string> ProbedJob::let_skip(const trace::SkipOrder& order) {
  return append_order(fs::path(trace::guard::traces_folder) / trace::orders_file,
                      {reinterpret_cast<const char*>(&order), sizeof order});
}

std::optional<std::string> ProbedJob::order_steps(trace::guard::StepOrder order, size_t subject) {
  auto reason =
      append_order(trace::guard::step_orders_file, fmt::format("{} {}\n", static_cast<char>(order), subject));
  job_->signal(trace::guard::order_signal);
  return reason;
}

Incidents ProbedJob::incidents() const {
  Incidents incidents = incidents_in(notes_, ending_);
  incidents.contention = contention_.so_far();
  return incidents;
}

void ProbedJob::stop() {
  if (!in_place_) {
    give(Directive::stop);
    job_->wait(longest_guard_stop_seconds);
  }
  job_->stop(in_place_grace_seconds);
}

}  // namespace perfcast::collector
