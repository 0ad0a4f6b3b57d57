#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/syscall.h>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/files/layer.h"
#include "instrument/guard/files/route.h"
#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

constexpr long fchmodat2_call = 452;  // of Linux 6.6
constexpr uint32_t lustre_get_stripe = _IOW('f', 155, long);

// A terminal's mode, say, stays as it is.
void change_place(SystemCall& call, CallContext& context, ResolvedPath place, int path, Right right) {
  const bool is_device = S_ISCHR(place.type()) || S_ISBLK(place.type());
  if (!place.error && is_device && !place.upper_type) return call.answer(0);
  call.set_text(path, route_change(context.view, place, right).value_or(place.lower));
}

// The place of a real file, or of a folder with real entries. A change to any other is harmless.
std::optional<ResolvedPath> real_place_of(const SystemCall& call, const CallContext& context,
                                          int descriptor) {
  const std::string link = open_path(call.thread(), descriptor);
  const std::string path = link_target(link).value_or("");
  struct stat file{};
  if (!path.starts_with('/') || context.view.layer_with(path) || context.view.is_left_alone(path) ||
      (stat(link.c_str(), &file) == 0 && file.st_nlink == 0))
    return std::nullopt;
  return locate_open(context.view, call.thread(), descriptor);
}

// Even a descriptor for reading can change a file's attributes. `by_path` makes the same change to a path,
// and returns which argument takes it. `flags` is the argument with AT_EMPTY_PATH, if any.
void change_open(SystemCall& call, CallContext& context, Right right, const std::function<int()>& by_path,
                 int flags = -1) {
  const std::optional<ResolvedPath> place = real_place_of(call, context, call.integer(0));
  if (!place) return;
  if (place->error == ENOENT) return call.answer(0);  // The job has removed it.
  if (place->type() == S_IFLNK) {
    // By its path the kernel would go on to the real file that it leads to.
    if (flags < 0 || call[1] == 0) throw Errno{EBADF};
    call.set(flags, call[flags] | AT_SYMLINK_NOFOLLOW);
  }
  change_place(call, context, *place, by_path(), right);
}

// For a call that takes an empty path, or none, to mean the descriptor.
void change_at(SystemCall& call, CallContext& context, int flags, Right right) {
  const uint64_t given = flags < 0 ? 0 : call[flags];
  const bool is_by_descriptor = call[1] == 0 || ((given & AT_EMPTY_PATH) && call.text(1).empty());
  if (is_by_descriptor) return change_open(call, context, right, [] { return 1; }, flags);
  change_place(call, context, locate(context.view, usual_path_at.of(call), last_of_flags(given)), 1, right);
}

Trap changes(long number, Last last, Right right) {
  return {number, [=](SystemCall& call, CallContext& context) {
            change_place(call, context, locate(context.view, PathAt{0}.of(call), last), 0, right);
          }};
}

// For a call on a descriptor whose twin has a path in its place.
Trap changes_open(long number, long twin) {
  return {number, [=](SystemCall& call, CallContext& context) {
            change_open(call, context, Right::writer, [&] {
              call.become(twin);
              return 0;
            });
          }};
}

// The same, where the twin has a folder and a path, and may end in flags.
Trap changes_open_at(long number, long twin) {
  return {number, [=](SystemCall& call, CallContext& context) {
            change_open(call, context, Right::owner, [&] {
              call.become(twin);
              call.set(2, call[1]);
              call.set(3, call[2]);
              call.set(4, 0);
              return 1;
            });
          }};
}

// File systems take flags, layouts and even new entries through ioctl, in requests of these families.
Trap controls_file_system(char family) {
  constexpr uint32_t mask = (_IOC_WRITE << _IOC_DIRSHIFT) | (_IOC_TYPEMASK << _IOC_TYPESHIFT);
  return {SYS_ioctl,
          [](SystemCall& call, CallContext& context) {
            const auto request = static_cast<uint32_t>(call[1]);
            // An immutable file in the layer could not be removed.
            if (request == FS_IOC_SETFLAGS || request == FS_IOC_FSSETXATTR) return call.answer(0);
            if (request == FS_IOC_FIEMAP || request == lustre_get_stripe) return;
            const std::optional<ResolvedPath> place = real_place_of(call, context, call.integer(0));
            if (place && (place->error || S_ISREG(place->type()) || S_ISDIR(place->type())))
              throw Errno{ENOTTY};
          },
          {1, mask, static_cast<uint32_t>(_IOC(_IOC_WRITE, static_cast<uint8_t>(family), 0, 0))}};
}

Right right_to_set_times(uint64_t times) { return times == 0 ? Right::writer : Right::owner; }

}  // namespace

Traps attribute_traps() {
  constexpr char btrfs_family = '\x94';
  return {
      {SYS_fchmodat,
       [](SystemCall& call, CallContext& context) { change_at(call, context, -1, Right::owner); }},
      {fchmodat2_call,
       [](SystemCall& call, CallContext& context) { change_at(call, context, 3, Right::owner); }},
      {SYS_fchownat,
       [](SystemCall& call, CallContext& context) { change_at(call, context, 4, Right::owner); }},
      {SYS_utimensat, [](SystemCall& call,
                         CallContext& context) { change_at(call, context, 3, right_to_set_times(call[2])); }},
      changes_open_at(SYS_fchmod, SYS_fchmodat),
      changes_open_at(SYS_fchown, SYS_fchownat),
      changes(SYS_setxattr, Last::follow, Right::writer),
      changes(SYS_lsetxattr, Last::keep, Right::writer),
      changes(SYS_removexattr, Last::follow, Right::writer),
      changes(SYS_lremovexattr, Last::keep, Right::writer),
      changes_open(SYS_fsetxattr, SYS_setxattr),
      changes_open(SYS_fremovexattr, SYS_removexattr),
      controls_file_system('f'),
      controls_file_system('v'),
      controls_file_system('X'),
      controls_file_system(btrfs_family),
#ifdef SYS_chmod
      changes(SYS_chmod, Last::follow, Right::owner),
      changes(SYS_chown, Last::follow, Right::owner),
      changes(SYS_lchown, Last::keep, Right::owner),
      changes(SYS_utime, Last::follow, Right::writer),
      changes(SYS_utimes, Last::follow, Right::writer),
      {SYS_futimesat,
       [](SystemCall& call, CallContext& context) {
         change_at(call, context, -1, right_to_set_times(call[2]));
       }},
#endif
  };
}

}  // namespace perfcast::guard
