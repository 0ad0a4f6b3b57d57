#include "instrument/guard/tracer.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cstring>

#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

constexpr double longest_report_seconds = 0.05;
constexpr int call_signal = SIGTRAP | 0x80;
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

void handle_entry_or_return(Thread& thread) {
  if (thread.pending) {
    finish_call(thread);
  } else if (is_entering_call(thread.id)) {
    run_errand(thread);
  }
}

// Wherever the thread is, it goes back to a call that it once made, and makes this one there.
void exit_as_success(const Thread& thread) {
  GuardedProcess& process = *thread.process;
  if (!process.first_call) return;
  Registers registers = *process.first_call;
  registers.set_number(SYS_exit_group);
  registers.set_argument(0, 0);
  registers.repeat_call();
  registers.store(thread.id);
  process.step->is_cut_short = true;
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

}  // namespace

Tracer::Tracer(const CallContext& context, Delays& delays)
    : context_(context), delays_(delays), traps_(all_traps()) {}

std::shared_ptr<GuardedProcess> Tracer::start(const std::function<void()>& run) {
  if (native_architecture == 0) throw Refusal{"the guard runs only on x86-64 and 64-bit Arm"};
  std::vector<FilterRule> rules;
  for (const Trap& trap : traps_) rules.push_back({trap.number, trap.condition});
  std::array<int, 2> ends{-1, -1};
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  File ours(ends[0]);
  File its(ends[1]);
  const pid_t child = fork();
  if (check(child) == 0) {
    ours = File();
    // A signal would stop it for a tracer that is still waiting for its answer.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    const bool is_ready = !its.read(1).empty() && install_filter(rules);
    if (its.write(bytes_of(is_ready)) && is_ready) run();
    _exit(refusal_status);
  }
  its = File();
  if (ptrace(PTRACE_SEIZE, child, 0, tracing_options) != 0) {
    throw Refusal{std::string("ptrace is not allowed here (") + std::strerror(errno) +
                  "), as under a debugger or by the site's kernel.yama.ptrace_scope"};
  }
  const Thread& first = context_.processes.add_process(child, nullptr, false);
  ours.write(".");
  if (ours.read(1) != bytes_of(true)) throw Refusal{"the kernel takes no seccomp filter here"};
  return first.process;
}

bool Tracer::serve(const OnExit& on_exit) {
  int status = 0;
  const pid_t id = waitpid(-1, &status, __WALL | WNOHANG);
  if (id < 0) context_.processes = {};
  if (id <= 0) return false;
  newcomers_.erase(id);
  Thread* thread = context_.processes.find(id);
  if (thread && WIFSTOPPED(status)) {
    handle_stop(*thread, status);
  } else if (thread) {
    const std::shared_ptr<GuardedProcess> process = thread->process;
    context_.processes.remove(id);
    if (id == process->id) on_exit(*process, status);
  } else if (status >> 16 == PTRACE_EVENT_EXIT) {
    ptrace(PTRACE_CONT, id, 0, 0);
  } else if (WIFSTOPPED(status)) {
    newcomers_[id] = seconds_since_1970();
  }
  return true;
}

void Tracer::adopt_orphans() {
  std::erase_if(newcomers_, [&](const auto& newcomer) {
    const auto& [id, since] = newcomer;
    const std::string status = proc_path(id, "status");
    if (seconds_since_1970() < since + longest_report_seconds ||
        proc_field(status, "Tgid") != std::to_string(id))
      return false;
    GuardedProcess& orphan = *context_.processes.add_process(id, nullptr, false).process;
    orphan.program.name = proc_field(status, "Name").value_or("");
    delays_.started(orphan);
    ptrace(PTRACE_CONT, id, 0, 0);
    return true;
  });
}

void Tracer::handle_stop(Thread& thread, int status) {
  const int event = status >> 16;
  int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
    ptrace(PTRACE_LISTEN, thread.id, 0, 0);  // Job control has stopped it.
    return;
  }
  delays_.hold(thread);
  try {
    if (event == PTRACE_EVENT_SECCOMP && !thread.pending) handle_call(thread);
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
      adopt_child(thread, event);
    if (event == PTRACE_EVENT_EXEC) context_.processes.replace_program(thread);
    if (event == PTRACE_EVENT_EXIT && thread.id == thread.process->id) Delays::is_ending(*thread.process);
    if (event == PTRACE_EVENT_STOP) resume_interrupted_wait(thread.id);
    if (event == PTRACE_EVENT_STOP && thread.process->must_exit) exit_as_success(thread);
    if (signal == call_signal) handle_entry_or_return(thread);
  } catch (const Errno& failure) {
    // Its call must not go on unchecked. ESRCH is for a thread that another's exec or exit has ended.
    if (failure.number != ESRCH) kill(thread.process->id, SIGKILL);
  }
  if (event != 0 || signal == call_signal) signal = 0;
  if (signal != 0) {
    prevent_core(thread.id, signal);
    resume_interrupted_wait(thread.id);
  }
  delays_.release();
  ptrace(thread.pending || !thread.errands.empty() ? PTRACE_SYSCALL : PTRACE_CONT, thread.id, 0, signal);
}

void Tracer::handle_call(Thread& thread) {
  const unsigned long rule = event_message(thread.id);
  if (rule == foreign_call)
    throw Refusal{thread.process->program.name + " makes the system calls of a 32-bit program"};
  context_.view.on_copy = [&](const std::string& real, const std::string& copy) {
    context_.readers.move_to_copy(real, copy, thread);
  };
  if (GuardedProcess& process = *thread.process; process.step && !process.first_call)
    process.first_call.emplace(thread.id);
  SystemCall call(thread);
  try {
    // The job may have a filter of its own, with other messages.
    const auto trap = rule < traps_.size() && traps_[rule].number == call.number()
                          ? traps_.begin() + static_cast<long>(rule)
                          : std::ranges::find(traps_, call.number(), &Trap::number);
    if (trap == traps_.end()) throw Errno{ENOSYS};
    trap->handle(call, context_);
    if (call.is_done_by_guard) delays_.forgive();
    if (call.is_untouched() && delays_.wants_call_repeated(thread)) return call.repeat();
    call.carry_out();
  } catch (const Errno& failure) {
    if (failure.number == ENOSPC || failure.number == EDQUOT)
      context_.scratch.note_once(
          Note::disk_full, context_.view.full_folder(false).value_or(parent_of(context_.scratch.folder())));
    call.answer(-failure.number);
    call.carry_out();
  }
}

void Tracer::adopt_child(const Thread& parent, int event) {
  const auto id = static_cast<pid_t>(event_message(parent.id));
  const uint64_t flags = clone_flags(parent.id, event);
  if (context_.processes.find(id)) return;
  const bool is_waiting = newcomers_.erase(id) > 0;
  // It may have been killed, and reported, already.
  if (siginfo_t any{};
      !is_waiting && waitid(P_PID, id, &any, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
    return;
  if (flags & CLONE_THREAD) {
    context_.processes.add_thread(id, parent.process);
  } else {
    delays_.started(*context_.processes.add_process(id, parent.process.get(), flags & CLONE_VM).process);
  }
  if (is_waiting) ptrace(PTRACE_CONT, id, 0, 0);
}

}  // namespace perfcast::guard
