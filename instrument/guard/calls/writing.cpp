#include <linux/openat2.h>
#include <sys/syscall.h>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/files/copy_up.h"
#include "instrument/guard/files/entries.h"
#include "instrument/guard/files/route.h"
#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

// A job may write to /proc about its own processes, and open a device's registers to map them.
bool would_set_up_the_machine(const ResolvedPath& place, int flags, Processes& processes) {
  if (!place.is_kernels() || place.is_left_alone || place.type() != S_IFREG) return false;
  const bool is_in_proc = is_within(place.name, "/proc");
  if (is_in_proc && processes.find(static_cast<pid_t>(std::strtol(&place.name[sizeof "/proc"], nullptr, 10))))
    return false;
  return (flags & O_ACCMODE) == O_WRONLY || (flags & O_TRUNC) ||
         (is_in_proc && !is_within(place.name, "/proc/driver"));
}

Redirection route_any_open(SystemCall& call, CallContext& context, PathAt at, int flags) {
  const bool writes = open_may_write(flags);
  const PathArgument argument = at.of(call);
  ResolvedPath place =
      locate(context.view, argument, last_of_open(flags), writes ? Purpose::change : Purpose::read);
  if (place.type() == S_IFLNK && place.is_kernels())
    context.readers.has_opened(link_target(place.lower).value_or(""));
  if (!place.upper_type && place.lower_type == S_IFREG && (flags & O_ACCMODE) == O_RDONLY)
    context.readers.has_opened(place.lower);
  // gfortran opens its input for writing too.
  if (place.type() == S_IFREG && (flags & O_ACCMODE) != O_WRONLY &&
      !(flags & (O_TRUNC | O_EXCL | O_APPEND))) {
    context.reads.opens(call.process(), place.name, place.upper_type ? place.upper() : "", flags);
    note_input(context, call, place);
  } else if (writes && !place.error && (!place.type() || place.type() == S_IFREG)) {
    // Not a descriptor that it has inherited, which is opened anew.
    if (!is_within(argument.path, "/proc/self/fd")) context.scratch.note_file(Note::output, place.name);
  } else if (!writes) {
    note_input(context, call, place);
  }
  context.memory.opens(call.process().program.name, argument.path, place, flags);
  if (!writes) return route_read(place);
  if (place.error) throw Errno{place.error};
  context.reads.opens_to_write(call.process(), place.name, place.type() ? flags : O_TRUNC);
  if (would_set_up_the_machine(place, flags, context.processes)) {
    check(access(place.lower.c_str(), W_OK));
    context.scratch.note_once(Note::held_back, "a write to " + place.name);
    return "/dev/null";
  }
  const bool is_cut_off =
      place.type() == S_IFIFO && !place.upper_type && context.network.confines(call.process());
  if (place.type() == S_IFBLK || is_cut_off) {
    context.scratch.note_once(Note::hindered, "writing to " + place.name + " was denied");
    throw Errno{EACCES};
  }
  return route_open(context.view, place, flags);
}

// Another rank may put a symlink to a real file at the name before the kernel gets there.
uint64_t flags_for(const CallContext& context, const std::string& target, uint64_t flags) {
  return context.view.layer_with(target) && open_may_write(static_cast<int>(flags)) ? flags | O_NOFOLLOW
                                                                                    : flags;
}

void open_file(SystemCall& call, CallContext& context, PathAt at) {
  const int flags = at.path + 1;
  const Redirection route = route_any_open(call, context, at, call.integer(flags));
  follow_route(call, at.path, route);
  if (route) call.set(flags, flags_for(context, *route, call[flags]));
}

// Its limits on resolving hold where the path is passed on as it is.
void open_with_limits(SystemCall& call, CallContext& context) {
  if (call[3] < sizeof(open_how)) return;
  auto how = read_value<open_how>(call.thread(), call[2]);
  if (how.resolve & RESOLVE_IN_ROOT) throw Errno{ENOSYS};
  const Redirection route = route_any_open(call, context, usual_path_at, static_cast<int>(how.flags));
  if (!route) return;
  how.flags = flags_for(context, *route, how.flags);
  how.resolve = 0;
  call.set_text(1, *route);
  call.set_bytes(2, bytes_of(how));
  call.set(3, sizeof how);
}

void truncate_file(SystemCall& call, CallContext& context) {
  if (static_cast<off_t>(call[1]) < 0) return;
  ResolvedPath place = locate(context.view, PathAt{0}.of(call), Last::follow);
  follow_route(call, 0, route_open(context.view, place, call[1] == 0 ? O_WRONLY | O_TRUNC : O_WRONLY));
}

Trap creates(long number, PathAt at, bool makes_folder = false) {
  return {number, [=](SystemCall& call, CallContext& context) {
            follow_route(
                call, at.path,
                route_create(context.view, locate(context.view, at.of(call), Last::entry), makes_folder));
          }};
}

ResolvedPath locate_entry(const SystemCall& call, const CallContext& context, PathAt at) {
  ResolvedPath place = locate(context.view, at.of(call), Last::entry);
  if (place.error) throw Errno{place.error};
  return place;
}

// A program that fails on a full disk may remove what it has written.
void look_at_disks(CallContext& context) {
  if (const auto folder = context.view.full_folder(false))
    context.scratch.note_once(Note::disk_full, *folder);
}

void remove_entry(SystemCall& call, CallContext& context, PathAt at, int flags) {
  if (flags & ~AT_REMOVEDIR) throw Errno{EINVAL};
  const ResolvedPath place = locate_entry(call, context, at);
  if (place.is_left_alone) return call.set_text(at.path, place.lower);
  if (place.upper_type) look_at_disks(context);
  (flags ? remove_folder : remove_file)(context.view, place);
  call.is_done_by_guard = true;
  call.answer(0);
}

void rename_file(SystemCall& call, CallContext& context, PathAt from_at, PathAt to_at, unsigned flags) {
  const ResolvedPath from = locate_entry(call, context, from_at);
  const ResolvedPath to = locate_entry(call, context, to_at);
  if (from.is_left_alone && to.is_left_alone) {
    call.set_text(from_at.path, from.lower);
    return call.set_text(to_at.path, to.lower);
  }
  rename_entry(context.view, from, to, flags);
  call.is_done_by_guard = true;
  call.answer(0);
}

// A link to a real file would let the job write to it.
void link_file(SystemCall& call, CallContext& context, PathAt from_at, PathAt to_at, int flags) {
  if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) throw Errno{EINVAL};
  PathArgument source = from_at.of(call);
  if (source.path.empty() && (flags & AT_EMPTY_PATH)) {
    source.path = descriptor_path(call.thread(), source.folder);
    flags = AT_SYMLINK_FOLLOW;
  }
  ResolvedPath from = locate(context.view, source, flags & AT_SYMLINK_FOLLOW ? Last::follow : Last::keep);
  if (from.error || !from.type()) throw Errno{from.error ? from.error : ENOENT};
  const ResolvedPath to = locate_entry(call, context, to_at);
  if (to.type()) throw Errno{EEXIST};
  if (to.trailing_slash) throw Errno{ENOENT};
  const bool is_descriptor = from.is_left_alone && from.is_kernels();
  if (!is_descriptor && (from.mount != to.mount || from.is_left_alone != to.is_left_alone))
    throw Errno{EXDEV};
  const std::string target = route_create(context.view, to, false).value_or(to.lower);
  if (from.type() == S_IFDIR) throw Errno{EPERM};
  if (!from.is_left_alone) copy_up(context.view, from, Content::keep);
  call.become(SYS_linkat);
  call.set_text(1, from.shown());
  call.set_text(3, target);
  call.set(4, is_descriptor ? AT_SYMLINK_FOLLOW : 0);
}

}  // namespace

Traps writing_traps() {
  constexpr PathAt second{3, 2};
  return {
      {SYS_openat, [](SystemCall& call, CallContext& context) { open_file(call, context, usual_path_at); }},
      {SYS_openat2, open_with_limits},
      {SYS_truncate, truncate_file},
      creates(SYS_mkdirat, usual_path_at, true),
      creates(SYS_mknodat, usual_path_at),
      creates(SYS_symlinkat, {2, 1}),
      {SYS_unlinkat,
       [](SystemCall& call, CallContext& context) {
         remove_entry(call, context, usual_path_at, call.integer(2));
       }},
      {SYS_renameat,
       [=](SystemCall& call, CallContext& context) { rename_file(call, context, usual_path_at, second, 0); }},
      {SYS_renameat2,
       [=](SystemCall& call, CallContext& context) {
         rename_file(call, context, usual_path_at, second, call[4]);
       }},
      {SYS_linkat,
       [=](SystemCall& call, CallContext& context) {
         link_file(call, context, usual_path_at, second, call.integer(4));
       }},
#ifdef SYS_open
      {SYS_open, [](SystemCall& call, CallContext& context) { open_file(call, context, {0}); }},
      {SYS_creat,
       [](SystemCall& call, CallContext& context) {
         follow_route(call, 0, route_any_open(call, context, {0}, O_WRONLY | O_CREAT | O_TRUNC));
       }},
      creates(SYS_mkdir, {0}, true),
      creates(SYS_mknod, {0}),
      creates(SYS_symlink, {1}),
      {SYS_unlink, [](SystemCall& call, CallContext& context) { remove_entry(call, context, {0}, 0); }},
      {SYS_rmdir,
       [](SystemCall& call, CallContext& context) { remove_entry(call, context, {0}, AT_REMOVEDIR); }},
      {SYS_rename, [](SystemCall& call, CallContext& context) { rename_file(call, context, {0}, {1}, 0); }},
      {SYS_link, [](SystemCall& call, CallContext& context) { link_file(call, context, {0}, {1}, 0); }},
#endif
  };
}

}  // namespace perfcast::guard
