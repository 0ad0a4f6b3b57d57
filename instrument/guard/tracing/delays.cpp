#include "instrument/guard/tracing/delays.h"

#include <sys/syscall.h>

#include <ctime>
#include <numeric>

#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

// A trace has no finer times that matter.
constexpr double note_seconds = 0.01;
// A process that has used less of a core than this during a hold was waiting for it.
constexpr double idle_share = 0.1;
constexpr size_t calls_per_switch_reading = 16;
constexpr size_t fewest_switches = 3;
constexpr size_t kept_switches = 64;
// A switch that takes so many times the median has waited for a core, as the job might have by itself.
constexpr double outlier_ratio = 4;
constexpr const char* launches_folder = "launches";

// 0 is this process.
double cpu_seconds(pid_t process) {
  clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
  timespec used{};
  if (process == 0 || clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

// In a call, and not one that only lets time pass.
bool is_waiting(pid_t process) {
  const std::optional<long> call = waiting_call(process);
  return call && call != SYS_nanosleep && call != SYS_clock_nanosleep;
}

// Otherwise the job may be waiting for a worker, a GPU or a child all the same.
bool does_nothing_else(const GuardedProcess& process, const Processes& processes) {
  return other_threads(process.id).empty() && std::ranges::none_of(processes.all(), [&](const auto& other) {
           return other->parent == process.id;
         });
}

void reach(GuardedProcess& process, double moment) {
  process.delay.reached = moment;
  process.delay.cpu_at_reached = cpu_seconds(process.id);
}

}  // namespace

void Delays::note(GuardedProcess& process, double now) {
  process.delay.noted_at = now;
  process.delay.noted_cpu = cpu_seconds(process.id);
  if (!writes_notes_) return;
  scratch_.note(Note::clock, std::to_string(process.id) + " " + std::to_string(now) + " " +
                                 std::to_string(process.delay.seconds) + " " +
                                 std::to_string(process.delay.copying_seconds) + " " +
                                 std::to_string(process.delay.noted_cpu));
}

void Delays::add(GuardedProcess& process, double seconds, double now, bool is_for_copy) {
  if (now - seconds - process.delay.noted_at > note_seconds) note(process, now - seconds);
  process.delay.seconds += seconds;
  if (is_for_copy) process.delay.copying_seconds += seconds;
  if (now - process.delay.noted_at > note_seconds) note(process, now);
}

void Delays::hold(const Thread& thread) {
  held_ = thread.process;
  holds_first_thread_ = thread.id == held_->id;
  held_since_ = seconds_since_1970();
  own_cpu_ = cpu_seconds(0);
  held_cpu_ = -1;
  if (thread.id == timed_thread_ && timed_since_ > 0)
    read_switch(held_since_ - std::exchange(timed_since_, -1));
}

bool Delays::wants_call_repeated(const Thread& thread) {
  const bool is_repetition = thread.id == timed_thread_ && timed_since_ < 0;
  if (is_repetition) timed_thread_ = 0;
  if (is_repetition || ++chances_to_read_ % calls_per_switch_reading != 0) return false;
  timed_thread_ = thread.id;
  timed_since_ = 0;
  return true;
}

void Delays::read_switch(double seconds) {
  switches_.resize(std::min(++switches_read_, kept_switches));
  switches_[(switches_read_ - 1) % kept_switches] = seconds;
  std::vector<double> usual = switches_;
  std::ranges::sort(usual);
  usual.erase(std::ranges::upper_bound(usual, outlier_ratio * usual[(usual.size() - 1) / 2]), usual.end());
  if (usual.size() >= fewest_switches)
    switch_seconds_ = std::accumulate(usual.begin(), usual.end(), 0.0) / static_cast<double>(usual.size());
}

void Delays::forgive() { own_cpu_ = cpu_seconds(0); }

// The first thread sets a process's pace. Another counts only where all have waited for it.
void Delays::keep_holding() {
  const double now = seconds_since_1970();
  if (held_cpu_ < 0) held_cpu_ = cpu_seconds(held_->id);
  if (now - held_since_ < note_seconds) return;
  const double seconds = now - std::exchange(held_since_, now);
  for (const auto& other : processes_.all()) {
    if (other != held_ && state_of(other->id) == 't')
      add(*other, seconds, now, does_nothing_else(*other, processes_));
  }
  const double before = std::exchange(held_cpu_, cpu_seconds(held_->id));
  const bool is_idle = held_cpu_ - before < idle_share * seconds;
  if (holds_first_thread_ || is_idle) add(*held_, seconds, now, does_nothing_else(*held_, processes_));
  forgive();
  scratch_.publish_notes();
}

// A wait for a file server is not charged, as the job's own call would have waited instead.
void Delays::release() {
  if (holds_first_thread_)
    add(*held_, cpu_seconds(0) - own_cpu_ + switch_seconds_, seconds_since_1970(), false);
  if (timed_thread_ != 0 && timed_since_ == 0) timed_since_ = seconds_since_1970();
  held_.reset();
}

void Delays::started(GuardedProcess& child) {
  const double moment = seconds_since_1970() - child.delay.seconds;
  child.delay.born = child.delay.reached = moment;
  if (Thread* parent = processes_.find(child.parent)) reach(*parent->process, moment);
}

void Delays::is_ending(GuardedProcess& process) { process.delay.is_awaited = is_waiting(process.parent); }

void Delays::ended(GuardedProcess& process) {
  if (!process.program.launch.empty())
    process.delay.seconds = std::max(process.delay.seconds, delay_of_tasks(process.program.launch));
  if (writes_notes_ && process.delay.noted_at > 0) scratch_.note(Note::gone, std::to_string(process.id));
  Thread* thread = processes_.find(process.parent);
  if (!thread || !process.delay.is_awaited) return;
  GuardedProcess& parent = *thread->process;
  const double now = seconds_since_1970();
  const double own_work = cpu_seconds(parent.id) - parent.delay.cpu_at_reached;
  reach(parent, std::min(std::max(parent.delay.reached + own_work, now - process.delay.seconds), now));
  parent.delay.seconds = now - parent.delay.reached;
  parent.delay.copying_seconds =
      std::min(std::max(parent.delay.copying_seconds, process.delay.copying_seconds), parent.delay.seconds);
  if (now - parent.delay.noted_at > note_seconds) note(parent, now);
}

void Delays::note_all() {
  const double now = seconds_since_1970();
  for (const auto& process :
       writes_notes_ ? processes_.all() : std::vector<std::shared_ptr<GuardedProcess>>()) {
    if (cpu_seconds(process->id) != process->delay.noted_cpu) note(*process, now);
  }
}

void Delays::report_to_launcher(const std::string& launch, double delay) const {
  const std::string folder = join(scratch_.subfolder(launches_folder), launch);
  mkdir(folder.c_str(), S_IRWXU);
  const std::string times = std::to_string(seconds_since_1970()) + " " + std::to_string(delay);
  std::ignore = symlink(times.c_str(), join(folder, scratch_.guard_name()).c_str());
}

bool Delays::has_reports(const std::string& launch) const {
  return !names_in(join(scratch_.path(launches_folder), launch)).empty();
}

// A launcher ends with its last task, which may be another one without the guard.
double Delays::delay_of_tasks(const std::string& launch) const {
  const std::string folder = join(scratch_.path(launches_folder), launch);
  double last_end = 0;
  double last_undelayed_end = 0;
  for (const std::string& name : names_in(folder)) {
    const std::vector<std::string> times = split(link_target(join(folder, name)).value_or("0 0"), ' ');
    last_end = std::max(last_end, std::stod(times.at(0)));
    last_undelayed_end = std::max(last_undelayed_end, std::stod(times[0]) - std::stod(times.at(1)));
  }
  return last_end - last_undelayed_end;
}

}  // namespace perfcast::guard
