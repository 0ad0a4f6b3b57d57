#include <linux/keyctl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <csignal>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/calls/membership.h"
#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

constexpr int io_priority_of_process = 1;
constexpr unsigned signal_process_group = 1U << 2;  // of pidfd_send_signal, since Linux 6.9

// The name of a live process outside the job. The id means something else in a namespace of the job's own,
// which holds only the job's processes.
std::optional<std::string> outsider(const SystemCall& call, CallContext& context, pid_t id) {
  if (id <= 0 || belongs_to_job(id, context.processes, context.scratch) || kill(id, 0) != 0)
    return std::nullopt;
  const std::string status = proc_path(id, "status");
  if (state_of(id) == 'Z' && proc_field(status, "Threads") == "1") return std::nullopt;
  if (link_target(proc_path(call.thread(), "ns/pid")) != link_target("/proc/self/ns/pid"))
    return std::nullopt;
  return "process " + std::to_string(id) + " (" + proc_field(status, "Name").value_or("") + ")";
}

void expect_end(Thread* target, int signal) {
  if (target && (signal == SIGTERM || signal == SIGKILL || signal == SIGINT || signal == SIGHUP))
    target->process->was_told_to_end = true;
}

void signal_one(SystemCall& call, CallContext& context, pid_t id, int signal) {
  if (signal == 0) return;
  // srun, for one, signals a thread of its own at its end.
  if (Thread* target = context.processes.find(id); target && target->process->id != call.process().id)
    expect_end(target, signal);
  if (const auto name = outsider(call, context, id)) {
    context.scratch.note_once(Note::held_back, "a signal to " + *name);
    call.answer(0);
  }
}

// The job shares a group with Perfcast and the user's shell. `group` is -1 for all processes.
void signal_group(SystemCall& call, CallContext& context, pid_t group, int signal) {
  if (signal == 0 || link_target(proc_path(call.thread(), "ns/pid")) != link_target("/proc/self/ns/pid"))
    return;
  if (signal < 0 || signal > SIGRTMAX) throw Errno{EINVAL};
  bool has_members = false;
  for (const auto& process : context.processes.all()) {
    if (group == -1 ? process->id == call.process().id : getpgid(process->id) != group) continue;
    expect_end(context.processes.find(process->id), signal);
    has_members |= kill(process->id, signal) == 0;
  }
  if (!has_members) {
    check(kill(group == -1 ? -1 : -group, 0));
    if (group == -1 || outsider(call, context, group))
      context.scratch.note_once(Note::held_back, "a signal to a group of other processes");
  }
  call.answer(0);
}

void send_signal(SystemCall& call, CallContext& context) {
  const pid_t id = call.integer(0);
  if (id > 0) return signal_one(call, context, id, call.integer(1));
  signal_group(call, context, id == 0 ? getpgid(call.process().id) : id == -1 ? -1 : -id, call.integer(1));
}

// The descriptor is one of pidfd_open, or of a folder in /proc.
void signal_by_descriptor(SystemCall& call, CallContext& context) {
  const std::string number = std::to_string(call.integer(0));
  const std::string folder = link_target(proc_path(call.thread(), "fd/" + number)).value_or("");
  const std::string text =
      proc_field(proc_path(call.thread(), "fdinfo/" + number), "Pid").value_or(last_name(folder));
  const auto id = static_cast<pid_t>(std::strtol(text.c_str(), nullptr, 10));
  if (id > 0)
    (call[3] & signal_process_group ? signal_group : signal_one)(call, context, id, call.integer(1));
}

Trap signals(long number, int target, int signal) {
  return {number, [=](SystemCall& call, CallContext& context) {
            signal_one(call, context, call.integer(target), call.integer(signal));
          }};
}

void adjust(SystemCall& call, CallContext& context, pid_t id) {
  if (const auto name = outsider(call, context, id)) {
    context.scratch.note_once(Note::held_back, "a change to " + *name);
    call.answer(0);
  }
}

Trap adjusts(long number) {
  return {number,
          [](SystemCall& call, CallContext& context) { adjust(call, context, call.integer(0)); },
          {0, ~0U, 0, true}};
}

// The same, for a call that can also take a whole group or user.
Trap adjusts_one(long number, int one_process) {
  return {number, [=](SystemCall& call, CallContext& context) {
            if (call.integer(0) != one_process) return call.answer(0);
            adjust(call, context, call.integer(1));
          }};
}

// A keyring may hold the user's Kerberos tickets.
void control_key(SystemCall& call, CallContext& context) {
  constexpr std::array harmless{
      KEYCTL_GET_KEYRING_ID, KEYCTL_JOIN_SESSION_KEYRING, KEYCTL_DESCRIBE,      KEYCTL_SEARCH,
      KEYCTL_READ,           KEYCTL_GET_SECURITY,         KEYCTL_GET_PERSISTENT};
  if (std::ranges::count(harmless, call.integer(0)) > 0) return;
  context.scratch.note_once(Note::held_back, "a change to a keyring");
  call.answer(0);
}

Trap denies(long number, int error, const char* what, Condition condition = {}) {
  return {number,
          [=](SystemCall& call, CallContext& context) {
            context.scratch.note_once(Note::hindered, call.process().program.name + " was denied " + what);
            throw Errno{error};
          },
          condition};
}

// Paths would mean one thing to the job and another to the guard.
Trap changes_mounts(long number) {
  return {number, [](SystemCall& call, CallContext&) {
            throw Refusal{
                call.process().program.name +
                " starts a container or changes the mounts, which hides the files from the guard; Perfcast "
                "itself can run inside a container"};
          }};
}

// Under Yama, ranks let their parent's descendants read their memory, for transfers with a single copy.
void name_tracer(SystemCall& call, CallContext&) {
  if (call.integer(1) == getpid()) call.set(1, getppid());
}

}  // namespace

Traps outsider_traps() {
  Traps traps = {
      {SYS_kill, send_signal},
      {SYS_pidfd_send_signal, signal_by_descriptor},
      signals(SYS_tkill, 0, 1),
      signals(SYS_tgkill, 0, 2),
      signals(SYS_rt_sigqueueinfo, 0, 1),
      signals(SYS_rt_tgsigqueueinfo, 0, 2),
      adjusts(SYS_sched_setaffinity),
      adjusts(SYS_sched_setscheduler),
      adjusts(SYS_sched_setparam),
      adjusts(SYS_sched_setattr),
      adjusts(SYS_migrate_pages),
      adjusts(SYS_move_pages),
      adjusts_one(SYS_setpriority, PRIO_PROCESS),
      adjusts_one(SYS_ioprio_set, io_priority_of_process),
      {SYS_keyctl, control_key},
      denies(SYS_add_key, EACCES, "a change to a keyring"),
      {SYS_prlimit64,
       [](SystemCall& call, CallContext& context) {
         if (call[2] != 0) adjust(call, context, call.integer(0));
       },
       {0, ~0U, 0, true}},
      {SYS_prctl, name_tracer, {0, ~0U, PR_SET_PTRACER}},
      // It would close the process's memory to the guard. No core is dumped anyway.
      {SYS_prctl,
       [](SystemCall& call, CallContext&) {
         if (call[1] == 0) call.answer(0);
       },
       {0, ~0U, PR_SET_DUMPABLE}},
      // The kernel would open and rename files with no call to stop at. Libraries fall back on plain calls.
      denies(SYS_io_uring_setup, ENOSYS, "io_uring"),
      denies(SYS_ptrace, EPERM, "ptrace, which the guard itself uses"),
      denies(SYS_clone, EPERM, "ptrace, which the guard itself uses", {0, CLONE_UNTRACED, CLONE_UNTRACED}),
      denies(SYS_open_by_handle_at, EPERM, "opening a file by its handle"),
  };
  for (const long number : {SYS_mount, SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_setns, SYS_move_mount,
                            SYS_fsopen, SYS_fspick, SYS_open_tree, SYS_mount_setattr})
    traps.push_back(changes_mounts(number));
  for (const long number :
       {SYS_reboot, SYS_acct, SYS_swapon, SYS_swapoff, SYS_settimeofday, SYS_clock_settime, SYS_sethostname,
        SYS_setdomainname, SYS_init_module, SYS_finit_module, SYS_delete_module, SYS_fanotify_init})
    traps.push_back(denies(number, EPERM, "a change to the whole machine"));
  return traps;
}

}  // namespace perfcast::guard
