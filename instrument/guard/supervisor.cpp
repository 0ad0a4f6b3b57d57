#include "instrument/guard/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "instrument/guard/in_place.h"
#include "instrument/guard/signals.h"
#include "instrument/guard/start.h"
#include "instrument/guard/tracer.h"
#include "instrument/guard/tracing/failures.h"

namespace perfcast::guard {
namespace {

// Each guard reads Perfcast's order this often, and those of a wide job more rarely, to spare the file
// server.
constexpr double shortest_tick_seconds = 0.1;
constexpr double longest_tick_seconds = 2;
constexpr double tasks_per_shortest_tick = 256;
// Perfcast reads the traces of fewer ranks than this.
constexpr long ranks_with_clock = 16;
// For the guards on other nodes to clean up, and for srun to cancel its step.
constexpr double longest_wait_seconds = 5;

long slurm_number(const char* name) { return std::strtol(variable(name).c_str(), nullptr, 10); }

double tick_seconds_of(bool is_first) {
  const double tasks = is_first ? 1 : static_cast<double>(slurm_number("SLURM_NTASKS"));
  return std::clamp(shortest_tick_seconds * tasks / tasks_per_shortest_tick, shortest_tick_seconds,
                    longest_tick_seconds);
}

class Supervisor {
 public:
  Supervisor(const Invocation& invocation, Scratch& scratch, View& view, pid_t perfcast)
      : invocation_(invocation),
        scratch_(scratch),
        view_(view),
        perfcast_(perfcast),
        delays_(scratch, processes_, perfcast != 0 || slurm_number("SLURM_PROCID") < ranks_with_clock),
        failures_(scratch) {
    view.progress = [this] {
      delays_.keep_holding();
      if (seconds_since_1970() >= next_tick_) tick();
      if (must_stop_) throw Errno{EINTR};
    };
  }

  int run(double began) {
    if (perfcast_ != 0) prctl(PR_SET_PDEATHSIG, trace::guard::order_signal);
    tick();
    if (must_stop_) return 0;
    try {
      start(began);
      while (!must_stop_ && !is_over()) serve();
    } catch (const Refusal& refusal) {
      scratch_.refuse(refusal.reason);
      stop();
      throw;
    }
    if (!must_stop_) report_end();
    stop();
    return status_.value_or(0);
  }

 private:
  void start(double began) {
    first_ = tracer_.start([this] {
      replace_inherited_descriptors(perfcast_ != 0);
      signals_.restore();
      run_command(invocation_);
    });
    first_->program.name = last_name(invocation_.command[0]);
    first_->script.starts_steps = perfcast_ != 0;
    first_->delay.seconds = invocation_.delay + seconds_since_1970() - began;
    delays_.started(*first_);
    // The job stays in the terminal's group. What kills that whole group leaves us to clean up.
    if (perfcast_ != 0) setpgid(0, 0);
    prctl(PR_SET_NAME, "probe-guard");
  }

  // A launcher's daemon may have put itself in the background.
  bool is_over() {
    if (!status_) return false;
    const auto left = processes_.all();
    if (std::ranges::all_of(left, [](const auto& process) { return is_servant(*process); })) return true;
    if (perfcast_ == 0 && std::ranges::any_of(left, [](const auto& process) {
          return process->program.role == ProcessRole::launcher;
        }))
      ended_at_ = seconds_since_1970();
    return seconds_since_1970() > ended_at_ + straggler_seconds;
  }

  void report_end() {
    double waited = 0;
    for (const auto& process : processes_.all()) {
      if (is_servant(*process)) continue;
      scratch_.note_once(Note::left_running, process->program.name);
      waited = seconds_since_1970() - ended_at_;
    }
    failures_.job_ended(*first_);
    const double before = seconds_since_1970();
    if (!view_.leave(perfcast_ == 0)) scratch_.note_once(Note::disk_full, parent_of(scratch_.folder()));
    const double delay = first_->delay.seconds + waited + seconds_since_1970() - before;
    if (!invocation_.launch.empty()) delays_.report_to_launcher(invocation_.launch, delay);
    if (perfcast_ != 0)
      scratch_.note(Note::end,
                    std::to_string(delay) + " " + std::to_string(first_->delay.copying_seconds + waited));
  }

  // Slurm kills a whole step once one of its tasks dies. So all guards clean up before any ends its
  // processes.
  void stop() {
    if (perfcast_ != 0) scratch_.give(Directive::stop);
    const bool is_probe_over = scratch_.order() == Directive::stop;
    view_.leave(false);
    scratch_.publish_notes();
    scratch_.withdraw_guard();
    if (is_probe_over && !processes_.is_empty())
      scratch_.await_other_guards(perfcast_ != 0 ? longest_wait_seconds : 2 * tick_seconds_);
    // Only srun can give back an allocation that it has made.
    end_processes(SIGTERM);
    end_processes(SIGKILL);
  }

  void end_processes(int signal_for_srun) {
    std::set<pid_t> told;
    for (const double until = seconds_since_1970() + longest_wait_seconds;
         !processes_.is_empty() && seconds_since_1970() < until;) {
      for (const auto& process : processes_.all()) {
        if (told.insert(process->id).second)
          kill(process->id, process->program.name == "srun" ? signal_for_srun : SIGKILL);
      }
      try {
        if (!tracer_.serve([](GuardedProcess&, int) {})) signals_.await(shortest_tick_seconds);
      } catch (const Refusal&) {
        return;
      }
    }
  }

  void tick() {
    next_tick_ = seconds_since_1970() + tick_seconds_;
    for (const int signal : signals_.take()) {
      if (first_ && !status_) kill(first_->id, signal);
    }
    const Directive order = scratch_.order();
    must_stop_ |= order == Directive::stop || (perfcast_ != 0 && getppid() != perfcast_);
    network_.obey(order);
    if (order == Directive::cut) reads_.job_is_cut_off();
    if (order == Directive::cut && perfcast_ != 0) steps_.obey_orders();
    delays_.note_all();
    memory_.weigh(must_stop_);
    scratch_.publish_notes();
  }

  void serve() {
    const bool has_served =
        tracer_.serve([this](GuardedProcess& process, int status) { handle_exit(process, status); });
    if (!has_served && signals_.await(next_tick_ - seconds_since_1970())) next_tick_ = 0;
    if (seconds_since_1970() < next_tick_) return;
    tick();
    if (!has_served) tracer_.adopt_orphans();
  }

  void handle_exit(GuardedProcess& process, int status) {
    delays_.ended(process);
    steps_.ended(process);
    for (const auto& child :
         process.was_told_to_end ? processes_.all() : std::vector<std::shared_ptr<GuardedProcess>>())
      child->is_abandoned |= child->parent == process.id && child->program.name == "sleep";
    if (const auto folder = view_.full_folder(status != 0 || &process == first_.get()))
      scratch_.note_once(Note::disk_full, *folder);
    const Thread* thread = processes_.find(process.parent);
    GuardedProcess* parent = thread ? thread->process.get() : nullptr;
    if (!parent || parent->program.role != ProcessRole::hop) check_launch(process.program, status);
    if (&process != first_.get()) return failures_.ended(process, parent, status);
    status_ = status;
    ended_at_ = seconds_since_1970();
    memory_.weigh(true);
  }

  // What a node has to say of a guard that did not start may be lost on the way, but the status is not.
  void check_launch(const Program& launcher, int status) const {
    if (launcher.launch.empty() || !WIFEXITED(status) || delays_.has_reports(launcher.launch)) return;
    if (WEXITSTATUS(status) == (launcher.role == ProcessRole::hop ? not_found_status : ENOENT))
      throw Refusal{trace::guard::unseen_by_a_node + guard_path()};
    if (WEXITSTATUS(status) == refusal_status && scratch_.order() != Directive::stop)
      throw Refusal{"a node cannot see the store, " + parent_of(scratch_.folder())};
  }

  const Invocation& invocation_;
  Scratch& scratch_;
  View& view_;
  pid_t perfcast_;
  double tick_seconds_ = tick_seconds_of(perfcast_ != 0);
  double next_tick_ = 0;
  Signals signals_;
  Processes processes_;
  Delays delays_;
  Failures failures_;
  Network network_{scratch_, view_, processes_};
  ProbeSettings settings_{scratch_};
  Readers readers_{processes_};
  MemoryHabits memory_{scratch_};
  FalseReads reads_{scratch_, view_, processes_};
  ScriptSteps steps_{scratch_, processes_, reads_};
  Tracer tracer_{
      {scratch_, view_, processes_, network_, settings_, readers_, failures_, reads_, steps_, memory_},
      delays_};
  std::shared_ptr<GuardedProcess> first_;
  std::optional<int> status_;  // of the first process
  double ended_at_ = 0;
  bool must_stop_ = false;
};

}  // namespace

int supervise(const Invocation& invocation, Scratch& scratch, View& view, pid_t perfcast, double began) {
  return Supervisor(invocation, scratch, view, perfcast).run(began);
}

}  // namespace perfcast::guard
