#include "instrument/guard/supervisor.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cstring>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/in_place.h"
#include "instrument/guard/signals.h"
#include "instrument/guard/start.h"
#include "instrument/guard/tracing/delays.h"
#include "instrument/guard/tracing/steps.h"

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

constexpr long tracing_options = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                                 PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                                 PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

Traps all_traps() {
  Traps all;
  for (const auto list :
       {writing_traps, reading_traps, attribute_traps, exec_traps, outsider_traps, ipc_traps, socket_traps})
    std::ranges::move(list(), std::back_inserter(all));
  return all;
}

long slurm_number(const char* name) { return std::strtol(variable(name).c_str(), nullptr, 10); }

double tick_seconds_of(bool is_first) {
  const double tasks = is_first ? 1 : static_cast<double>(slurm_number("SLURM_NTASKS"));
  return std::clamp(shortest_tick_seconds * tasks / tasks_per_shortest_tick, shortest_tick_seconds,
                    longest_tick_seconds);
}

unsigned long event_message(pid_t thread) {
  unsigned long message = 0;
  check(ptrace(PTRACE_GETEVENTMSG, thread, 0, &message));
  return message;
}

// For a thread that is stopped in the call that has made another.
uint64_t clone_flags(pid_t thread, int event) {
  const Registers registers(thread);
  if (registers.number() == SYS_clone) return registers.argument(0);
  if (registers.number() == SYS_clone3) return read_value<uint64_t>(thread, registers.argument(0));
  return event == PTRACE_EVENT_VFORK ? CLONE_VM : 0;
}

// The kernel would write it among the real files. A limit of 1 also keeps it from a collecting daemon.
void prevent_core(pid_t thread, int signal) {
  constexpr std::array dumping{SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                               SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
  rlimit limit{};
  if (std::ranges::count(dumping, signal) == 0 || prlimit(thread, RLIMIT_CORE, nullptr, &limit) != 0) return;
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, 1);
  prlimit(thread, RLIMIT_CORE, &limit, nullptr);
}

class Supervisor {
 public:
  Supervisor(const Invocation& invocation, Scratch& scratch, View& view, pid_t perfcast)
      : invocation_(invocation),
        scratch_(scratch),
        view_(view),
        perfcast_(perfcast),
        signals_(tick_seconds_of(perfcast != 0)),
        delays_(scratch, processes_, perfcast != 0 || slurm_number("SLURM_PROCID") < ranks_with_clock),
        steps_(scratch) {
    view.progress = [this] {
      delays_.keep_holding();
      if (Signals::is_any_pending()) tick();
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
      // The probe ends, as Perfcast could give no answer for the rest of the job.
      scratch_.note_once(Note::refused, refusal.reason);
      scratch_.publish_notes();
      scratch_.give(Order::stop);
      stop();
      throw;
    }
    if (!must_stop_) report_end();
    stop();
    return status_.value_or(0);
  }

 private:
  void start(double began) {
    std::array<int, 2> ends{-1, -1};
    check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
    const File ours(ends[0]);
    File its(ends[1]);
    const pid_t child = fork();
    if (check(child) == 0) {
      close(ends[0]);
      become_job(its);
    }
    its = File();
    if (native_architecture == 0) throw Refusal{"the guard runs only on x86-64 and 64-bit Arm"};
    if (ptrace(PTRACE_SEIZE, child, 0, tracing_options) != 0) {
      throw Refusal{std::string("ptrace is not allowed here (") + std::strerror(errno) +
                    "), as under a debugger or by the site's kernel.yama.ptrace_scope"};
    }
    first_ = processes_.add_process(child, nullptr, false).process;
    first_->program.name = last_name(invocation_.command[0]);
    ours.write(".");
    char filtered = 0;
    while (read(ours.descriptor(), &filtered, 1) < 0 && errno == EINTR) {
    }
    if (filtered == 0) throw Refusal{"the kernel takes no seccomp filter here"};
    first_->delay.seconds = invocation_.delay + seconds_since_1970() - began;
    delays_.started(*first_);
    // The job stays in the terminal's group. What kills that whole group leaves us to clean up.
    if (perfcast_ != 0) setpgid(0, 0);
    prctl(PR_SET_NAME, "probe-guard");
  }

  [[noreturn]] void become_job(const File& channel) {
    std::vector<FilterRule> rules;
    for (const Trap& trap : traps_) rules.push_back({trap.number, trap.condition});
    if (channel.read(1).empty() || !install_filter(rules) || !channel.write(".")) _exit(1);
    replace_inherited_descriptors(perfcast_ != 0);
    signals_.restore();
    run_command(invocation_);
  }

  // A launcher's daemon may have put itself in the background.
  bool is_over() {
    if (!status_) return false;
    const auto left = processes_.all();
    if (std::ranges::all_of(left, [](const auto& process) { return is_servant(*process); })) return true;
    if (perfcast_ == 0 && std::ranges::any_of(left, [](const auto& process) {
          return process->program.role == Role::launcher;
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
    steps_.job_ended(*first_);
    const double before = seconds_since_1970();
    if (!view_.leave(perfcast_ == 0)) scratch_.note_once(Note::disk_full, parent_of(scratch_.folder()));
    const double delay = first_->delay.seconds + waited + seconds_since_1970() - before;
    if (!invocation_.launch.empty()) delays_.report_to_launcher(invocation_.launch, delay);
    if (perfcast_ != 0) scratch_.note(Note::end, std::to_string(delay));
  }

  // Slurm kills a whole step once one of its tasks dies. So all guards clean up before any ends its
  // processes.
  void stop() {
    if (perfcast_ != 0) scratch_.give(Order::stop);
    const bool is_probe_over = scratch_.order() == Order::stop;
    view_.leave(false);
    scratch_.publish_notes();
    scratch_.withdraw_guard();
    if (is_probe_over && !processes_.is_empty())
      scratch_.await_other_guards(perfcast_ != 0 ? longest_wait_seconds : 2 * tick_seconds_of(false));
    is_stopping_ = true;
    // Only srun can give back an allocation that it has made.
    for (const int signal : {SIGTERM, SIGKILL}) {
      for (const auto& process : processes_.all())
        kill(process->id, process->program.name == "srun" ? signal : SIGKILL);
      for (const double until = seconds_since_1970() + longest_wait_seconds;
           !processes_.is_empty() && seconds_since_1970() < until;) {
        try {
          serve();
        } catch (const Refusal&) {
          break;
        }
      }
    }
    view_.leave(false);
  }

  void tick() {
    for (const int signal : Signals::take()) {
      if (first_ && !status_) kill(first_->id, signal);
    }
    const Order order = scratch_.order();
    must_stop_ |= order == Order::stop || (perfcast_ != 0 && getppid() != perfcast_);
    network_.obey(order);
    delays_.note_all();
    scratch_.publish_notes();
  }

  void serve() {
    int status = 0;
    const pid_t id = waitpid(-1, &status, __WALL);
    if (id < 0 && errno == ECHILD) processes_ = {};
    Thread* thread = processes_.find(id);
    if (thread && WIFSTOPPED(status)) {
      handle_stop(*thread, status);
    } else if (thread) {
      handle_end(*thread, status);
    } else if (id > 0 && status >> 16 == PTRACE_EVENT_EXIT) {
      ptrace(PTRACE_CONT, id, 0, 0);
    } else if (id > 0 && WIFSTOPPED(status)) {
      newcomers_.insert(id);  // It waits for its parent to report it, or else ends with us.
    }
    if (Signals::is_any_pending()) tick();
  }

  void handle_stop(Thread& thread, int status) {
    const int event = status >> 16;
    int signal = WSTOPSIG(status);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
      ptrace(PTRACE_LISTEN, thread.id, 0, 0);  // Job control has stopped it.
      return;
    }
    delays_.hold(thread);
    try {
      if (event == PTRACE_EVENT_SECCOMP) handle_call(thread);
      if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        adopt_child(thread, event);
      if (event == PTRACE_EVENT_EXEC) processes_.replace_program(thread);
      if (event == PTRACE_EVENT_EXIT && thread.id == thread.process->id) Delays::is_ending(*thread.process);
      if (signal == (SIGTRAP | 0x80) && thread.pending) finish_call(thread);
    } catch (const Errno&) {
      kill(thread.process->id,
           SIGKILL);  // It is dying already, or else must not go on with its call unchecked.
    }
    if (event != 0 || signal == (SIGTRAP | 0x80)) signal = 0;
    prevent_core(thread.id, signal);
    if (is_stopping_ && thread.process->program.name != "srun") kill(thread.process->id, SIGKILL);
    delays_.release();
    ptrace(thread.pending ? PTRACE_SYSCALL : PTRACE_CONT, thread.id, 0, signal);
  }

  void handle_call(Thread& thread) {
    const unsigned long rule = event_message(thread.id);
    if (rule == foreign_call)
      throw Refusal{thread.process->program.name + " makes the system calls of a 32-bit program"};
    Call call(thread);
    try {
      // The job may have a filter of its own, with other messages.
      const auto trap = rule < traps_.size() && traps_[rule].number == call.number()
                            ? traps_.begin() + static_cast<long>(rule)
                            : std::ranges::find(traps_, call.number(), &Trap::number);
      if (trap == traps_.end()) throw Errno{ENOSYS};
      trap->handle(call, context_);
      if (call.is_untouched() && delays_.wants_call_repeated(thread)) return call.repeat();
      call.carry_out();
    } catch (const Errno& failure) {
      if (failure.number == ENOSPC || failure.number == EDQUOT)
        scratch_.note_once(Note::disk_full, view_.full_folder().value_or(parent_of(scratch_.folder())));
      call.answer(-failure.number);
      call.carry_out();
    }
  }

  void adopt_child(const Thread& parent, int event) {
    const auto id = static_cast<pid_t>(event_message(parent.id));
    const uint64_t flags = clone_flags(parent.id, event);
    const bool is_waiting = newcomers_.erase(id) > 0;
    // It may have been killed, and reported, already.
    if (siginfo_t any{};
        !is_waiting && waitid(P_PID, id, &any, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
      return;
    if (flags & CLONE_THREAD) {
      processes_.add_thread(id, parent.process);
    } else {
      delays_.started(*processes_.add_process(id, parent.process.get(), flags & CLONE_VM).process);
    }
    if (is_waiting) ptrace(PTRACE_CONT, id, 0, 0);
  }

  void handle_end(const Thread& thread, int status) {
    const std::shared_ptr<Process> process = thread.process;
    const bool is_last = thread.id == process->id;
    processes_.remove(thread.id);
    if (!is_last || is_stopping_) return;
    delays_.ended(*process);
    if (const auto folder = view_.full_folder()) scratch_.note_once(Note::disk_full, *folder);
    const Thread* parent = processes_.find(process->parent);
    if (!parent || parent->process->program.role != Role::hop) check_launch(process->program, status);
    if (process == first_) {
      status_ = status;
      ended_at_ = seconds_since_1970();
      return;
    }
    steps_.ended(*process, parent ? parent->process.get() : nullptr, status);
  }

  // What a node has to say of a guard that did not start may be lost on the way, but the status is not.
  void check_launch(const Program& launcher, int status) const {
    if (launcher.launch.empty() || !WIFEXITED(status) || delays_.has_reports(launcher.launch)) return;
    if (WEXITSTATUS(status) == (launcher.role == Role::hop ? not_found_status : ENOENT))
      throw Refusal{trace::guard::unseen_by_a_node + guard_path()};
    if (WEXITSTATUS(status) == refusal_status && scratch_.order() != Order::stop)
      throw Refusal{"a node cannot see the store, " + parent_of(scratch_.folder())};
  }

  const Invocation& invocation_;
  Scratch& scratch_;
  View& view_;
  pid_t perfcast_;
  Signals signals_;
  Processes processes_;
  Delays delays_;
  Steps steps_;
  Network network_{scratch_, view_, processes_};
  ProbeSettings settings_{scratch_};
  Context context_{scratch_, view_, processes_, network_, settings_};
  Traps traps_ = all_traps();
  std::shared_ptr<Process> first_;
  std::optional<int> status_;  // of the first process
  double ended_at_ = 0;
  std::set<pid_t> newcomers_;
  bool must_stop_ = false;
  bool is_stopping_ = false;
};

}  // namespace

int supervise(const Invocation& invocation, Scratch& scratch, View& view, pid_t perfcast, double began) {
  return Supervisor(invocation, scratch, view, perfcast).run(began);
}

}  // namespace perfcast::guard
