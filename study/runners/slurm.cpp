#include "study/runners/slurm.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "base/files.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "collector/store/paths.h"
#include "study/recipe/absent.h"
#include "study/recipe/masking.h"
#include "study/recipe/placeholders.h"
#include "study/runners/batch_trial.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Looking for an outcome's file costs the controller nothing.
constexpr double file_poll_seconds = 0.25;
// Slurm itself requeues a job whose node has failed, where the site allows it.
constexpr int most_submissions = 3;
// NFS may hide another node's new file for a minute.
constexpr auto longest_file_delay = 90s;
constexpr auto longest_cancellation = 2min;

// The --time that a trial was submitted with, in seconds; 0 for the partition's default.
constexpr const char* limit_file = "time-limit";
// Of a trial that Slurm has denied: the fingerprint of its options, or nothing if the same may yet be
// allowed.
constexpr const char* denial_file = "denied";

void pause_for(double seconds) {
  const base::StopSignals signals;
  signals.sleep(seconds);
  if (signals.caught() != 0) throw base::Interrupted(signals.caught());
}

slurm::SbatchOptions with_values(slurm::SbatchOptions options, const Recipe& recipe,
                                 const base::Params& values) {
  for (const std::string& word : options.words()) {
    if (has_only_absent(word, recipe, values))
      options = options.without({word.substr(2, word.find('=') - 2)});
  }
  return options.filled(
      [all = with_otherwise(recipe, values)](const std::string& text) { return fill_text(text, all); });
}

double limit_seconds(const slurm::SbatchOptions& options) {
  constexpr double unlimited = 1e12;
  return std::min(options.time_limit().value_or(0), unlimited);
}

// Also of those that the journal's key leaves out. An option's value may be a secret.
std::string fingerprint_of(const slurm::SbatchOptions& options) {
  return fmt::to_string(base::stable_hash(
      fmt::format("{} {} {} {}", fmt::join(options.words(), " "), options.value("account").value_or(""),
                  options.value("qos").value_or(""), limit_seconds(options))));
}

std::vector<slurm::BatchJob> with_name(const std::vector<slurm::BatchJob>& jobs, const std::string& name) {
  std::vector<slurm::BatchJob> named;
  std::ranges::copy_if(jobs, std::back_inserter(named),
                       [&](const slurm::BatchJob& job) { return job.name == name; });
  return named;
}

}  // namespace

std::string slurm_place(const slurm::SbatchOptions& options, const std::optional<std::string>& machine,
                        const base::Warn& warn) {
  return fmt::format("{} by sbatch {}",
                     machine ? *machine : slurm::BatchQueue(warn, pause_for, options).cluster(),
                     fmt::join(options.words_that_matter(), " "));
}

SlurmRunner::SlurmRunner(const Journal& journal, slurm::SbatchOptions options, size_t slots,
                         std::optional<std::string> machine, const base::Warn& warn)
    : journal_(journal),
      options_(std::move(options)),
      slots_(slots),
      machine_(std::move(machine)),
      warn_(warn),
      queue_(warn, pause_for, options_),
      name_prefix_(fmt::format("{}{:016x}-", ticket_prefix, std::hash<std::string>()(journal.folder()))) {}

SlurmRunner::~SlurmRunner() {
  std::string ids;
  for (const auto& [number, trial] : submitted_) {
    if (!trial.id.empty()) ids += " " + trial.id;
  }
  if (!ids.empty())
    warn_("the study's jobs go on, and the same command collects them; to end them: " + queue_.cancel_line() +
          ids);
}

bool SlurmRunner::adopt(const Order& order, const std::vector<slurm::BatchJob>& jobs) {
  const fs::path folder = journal_.folder_of(order.number);
  const std::optional<Ticket> ticket = Ticket::found_in(folder);
  if (!ticket) return false;
  const std::vector<slurm::BatchJob> named = with_name(jobs, ticket->name());
  if (named.empty() && ticket->withdraw()) return false;
  const std::string state =
      named.empty() ? queue_.accounted_state(ticket->holder(), ticket->name()) : named.front().state;
  // Whoever stops a study and then cancels its jobs has not given up their configurations.
  if (const auto outcome = read_outcome(folder);
      state == "CANCELLED" && (!outcome || outcome->verdict != Verdict::ok)) {
    remove_outcome(folder);
    ticket->discard();
    return false;
  }
  submitted_.emplace(order.number, Submitted{order, read_assignment(folder).slot.index, *ticket,
                                             named.empty() ? "" : named.front().id});
  return true;
}

bool SlurmRunner::has_more_time(const Outcome& outcome) const {
  double before = 0;
  return outcome.at_batch_limit &&
         std::ifstream(journal_.folder_of(outcome.order.number) / limit_file) >> before &&
         limit_seconds(with_values(options_, journal_.recipe(), outcome.order.params)) > before;
}

bool SlurmRunner::may_be_allowed_now(const Order& order) const {
  const fs::path file = journal_.folder_of(order.number) / denial_file;
  return fs::exists(file) &&
         base::read_file(file) != fingerprint_of(with_values(options_, journal_.recipe(), order.params));
}

// Options that are the same for all trials are the study's fault, and not this configuration's.
bool SlurmRunner::has_own_options(const Order& order) const {
  return with_values(options_, journal_.recipe(), order.params).words() != options_.words();
}

// The jobs of trials that --fresh has set aside would write into the folders of the new ones.
void SlurmRunner::cancel_strays() {
  const auto deadline = Clock::now() + longest_cancellation;
  for (double seconds = slurm::next_pause(0); Clock::now() < deadline; seconds = slurm::next_pause(seconds)) {
    std::vector<slurm::BatchJob> strays = queue_.jobs_named(name_prefix_);
    std::erase_if(strays, [&](const slurm::BatchJob& job) {
      const auto holds = [&](const auto& entry) { return entry.second.ticket.name() == job.name; };
      return job.has_ended() || std::ranges::any_of(submitted_, holds);
    });
    if (strays.empty()) return;
    for (const slurm::BatchJob& job : strays) {
      if (job.state != "COMPLETING") queue_.cancel(job);
    }
    pause_for(seconds);
  }
}

Past SlurmRunner::resume() {
  const std::vector<slurm::BatchJob> jobs = queue_.jobs_named(name_prefix_);
  const Past left = journal_.past();
  Past past{.last_number = left.last_number};
  for (const Outcome& outcome : left.finished) {
    if (adopt(outcome.order, jobs)) {
      past.running.push_back(outcome.order);
    } else if (has_more_time(outcome) || may_be_allowed_now(outcome.order) ||
               !read_outcome(journal_.folder_of(outcome.order.number))) {
      past.unfinished.push_back(outcome.order);
    } else {
      past.finished.push_back(outcome);
    }
  }
  for (const Order& order : left.unfinished)
    (adopt(order, jobs) ? past.running : past.unfinished).push_back(order);
  for (const auto& [number, folder] : trial_folders(journal_.folder())) {
    if (const auto ticket = is_outdated(folder) ? Ticket::found_in(folder) : std::nullopt) ticket->discard();
  }
  if (!std::ranges::all_of(jobs, &slurm::BatchJob::has_ended)) cancel_strays();
  if (const auto machine = machine_of_jobs(journal_.folder())) machines_.insert(*machine);
  return past;
}

Ticket SlurmRunner::new_ticket(size_t number) const {
  return {journal_.folder_of(number),
          fmt::format("{}{}-{:08x}", name_prefix_, number, std::random_device()())};
}

// The outcome of a configuration that Slurm denies; else nothing.
std::optional<Outcome> SlurmRunner::submit(Submitted& trial) {
  const fs::path folder = journal_.folder_of(trial.order.number);
  base::Params values = with_real_values(journal_.recipe(), trial.order.params);
  values[trial_dir] = folder / collector::store_paths::trial_files;
  const slurm::SbatchOptions options = with_values(options_, journal_.recipe(), values);
  base::write_file(folder / limit_file, fmt::to_string(limit_seconds(options)));
  trial.ticket.issue();
  // Only its owner can read a job's script, and --export does not keep that from the job.
  std::string secrets;
  for (const auto& [name, value] : journal_.secrets_for(trial.order))
    secrets += fmt::format("export {}={}\n", name, base::shell_word(value));
  const std::string script = fmt::format("#!/bin/sh\n{}exec {} trial {} --ticket {}{}\n", secrets,
                                         base::shell_word(fs::read_symlink("/proc/self/exe").string()),
                                         base::shell_word(folder.string()), trial.ticket.name(),
                                         machine_ ? " --machine=" + base::shell_word(*machine_) : "");
  try {
    trial.id = queue_.submit({trial.ticket.name(), options, folder / job_output_file, script}).id;
    return std::nullopt;
  } catch (const slurm::Denied& denial) {
    const std::string& name = denial.option;
    if (name.empty() ? !has_own_options(trial.order) : options.value(name) == options_.value(name)) throw;
    base::write_file(folder / denial_file,
                     fingerprint_of(with_values(options_, journal_.recipe(), trial.order.params)));
    return Outcome{.order = trial.order, .verdict = Verdict::crashed, .detail = denial.what()};
  }
}

void SlurmRunner::start(const Order& order) {
  Slot slot{.shared = slots_ > 1};
  while (std::ranges::any_of(submitted_, [&](const auto& entry) { return entry.second.slot == slot.index; }))
    ++slot.index;
  if (cleared_slots_.insert(slot.index).second) journal_.clear(slot);
  journal_.assign(order, slot);
  Submitted& trial =
      submitted_.emplace(order.number, Submitted{order, slot.index, new_ticket(order.number)}).first->second;
  if (const auto denied = submit(trial)) finish(*denied);
}

// Nothing while the trial is still under way.
std::optional<Outcome> SlurmRunner::settle(Submitted& trial, const std::vector<slurm::BatchJob>& jobs) {
  const fs::path folder = journal_.folder_of(trial.order.number);
  for (const slurm::BatchJob& job : jobs) {
    // Unless a site asks it to refuse such a job, Slurm keeps it pending for ever.
    if (job.is_denied() && has_own_options(trial.order)) {
      queue_.cancel(job);
      base::write_file(folder / denial_file, "");
      return Outcome{.order = trial.order,
                     .verdict = Verdict::crashed,
                     .detail = fmt::format("its job {} cannot start ({})", job.id, job.reason)};
    }
    queue_.warn_if_stuck(job);
  }
  if (!std::ranges::all_of(jobs, &slurm::BatchJob::has_ended)) return std::nullopt;
  const std::string holder = trial.ticket.holder();
  const auto listed = holder.empty() ? jobs.begin() : std::ranges::find(jobs, holder, &slurm::BatchJob::id);
  const std::string id = holder.empty() ? trial.id : holder;
  const slurm::BatchJob job =
      listed != jobs.end()
          ? *listed
          : slurm::BatchJob{.id = id, .state = queue_.accounted_state(id, trial.ticket.name())};
  if (auto outcome = outcome_of_job(folder, job)) return outcome;

  if (job.state == "COMPLETED" && !trial.completed) trial.completed = Clock::now();
  if (trial.completed && Clock::now() - *trial.completed < longest_file_delay) return std::nullopt;
  remove_outcome(folder);
  trial.ticket.discard();
  trial.id.clear();
  if (job.state == "COMPLETED" || job.state == "FAILED") {
    throw base::Error(fmt::format("job {} could not carry out trial {}; see {}", job.id, trial.order.number,
                                  (folder / job_output_file).string()),
                      "the nodes need Perfcast, the study's folder and the store at the same paths as here");
  }
  const std::string fate =
      fmt::format("its job {} was lost{}", job.id, job.state.empty() ? "" : " (" + job.state + ")");
  if (trial.submissions++ == most_submissions)
    return Outcome{.order = trial.order, .verdict = Verdict::cancelled, .detail = fate};
  warn_(fmt::format("trial {} starts again, as {}", trial.order.number, fate));
  trial.ticket = new_ticket(trial.order.number);
  trial.has_outcome = false;
  return submit(trial);
}

void SlurmRunner::finish(Outcome outcome) {
  outcome.order = submitted_.at(outcome.order.number).order;  // An older version's has no stand-ins.
  const fs::path folder = journal_.folder_of(outcome.order.number);
  write_outcome(folder, outcome);
  if (const auto machine = machine_of_jobs(folder)) {
    if (machines_.empty()) base::write_file(journal_.folder() / machine_file, *machine);
    if (machines_.insert(*machine).second && machines_.size() > 1) {
      warn_(fmt::format("the trials run on unlike nodes ({}); choose one kind with sbatch's --constraint",
                        fmt::join(machines_, ", ")));
    }
  }
  submitted_.extract(outcome.order.number).mapped().ticket.discard();
  ready_.push_back(std::move(outcome));
}

void SlurmRunner::collect() {
  const std::vector<slurm::BatchJob> jobs = queue_.jobs_named(name_prefix_);
  journal_.check_lock();
  for (auto entry = submitted_.begin(); entry != submitted_.end();) {
    Submitted& trial = (entry++)->second;
    if (const auto outcome = settle(trial, with_name(jobs, trial.ticket.name()))) finish(*outcome);
  }
}

bool SlurmRunner::has_new_outcome() {
  bool any = false;
  for (auto& [number, trial] : submitted_) {
    if (!trial.has_outcome && read_outcome(journal_.folder_of(number))) any = trial.has_outcome = true;
  }
  return any;
}

Outcome SlurmRunner::next() {
  for (double pause = slurm::next_pause(0); ready_.empty(); collect()) {
    bool news = false;
    for (int poll = 0; poll * file_poll_seconds < pause && !news; ++poll) {
      pause_for(file_poll_seconds);
      news = has_new_outcome();
    }
    pause = slurm::next_pause(news ? 0 : pause);
  }
  Outcome outcome = std::move(ready_.front());
  ready_.erase(ready_.begin());
  return outcome;
}

}  // namespace perfcast::study
