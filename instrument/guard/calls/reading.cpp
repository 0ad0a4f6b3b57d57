#include <dirent.h>
#include <sys/inotify.h>
#include <sys/syscall.h>

#include <cstddef>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/files/listing.h"
#include "instrument/guard/files/route.h"
#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

// Without a path, a call is about a descriptor, or fails.
std::optional<ResolvedPath> look_up(SystemCall& call, const CallContext& context, PathAt at, Last last) {
  if (call[at.path] == 0) return std::nullopt;
  const PathArgument argument = at.of(call);
  if (argument.path.empty()) return std::nullopt;
  if (argument.path == trace::guard::presence_path) {
    call.set_text(at.path, "/");
    return std::nullopt;
  }
  ResolvedPath place = locate(context.view, argument, last, Purpose::read);
  note_input(context, call, place);
  follow_route(call, at.path, route_read(place));
  return place;
}

Trap reads(long number, PathAt at, Last last) {
  return {number, [=](SystemCall& call, CallContext& context) { look_up(call, context, at, last); }};
}

void read_status(SystemCall& call, CallContext& context, PathAt at, Last last, int result) {
  const std::optional<ResolvedPath> place = look_up(call, context, at, last);
  const std::optional<timespec> changed = place ? entries_changed(*place) : std::nullopt;
  if (!changed) return;
  const struct statx_timestamp extended{changed->tv_sec, static_cast<uint32_t>(changed->tv_nsec)};
  const bool is_extended = call.number() == SYS_statx;
  const uint64_t address =
      call[result] + (is_extended ? offsetof(struct statx, stx_mtime) : offsetof(struct stat, st_mtim));
  call.then([thread = call.thread(), address,
             time = std::string(is_extended ? bytes_of(extended) : bytes_of(*changed))](long outcome) {
    if (outcome == 0) write_bytes(thread, address, time);
    return outcome;
  });
}

Trap reads_status_at(long number, int flags, int result, Condition condition) {
  return {number,
          [=](SystemCall& call, CallContext& context) {
            read_status(call, context, usual_path_at, last_of_flags(call[flags]), result);
          },
          condition};
}

void read_link(SystemCall& call, CallContext& context, PathAt at) {
  const std::optional<ResolvedPath> place = look_up(call, context, at, Last::keep);
  if (!place || place->error || place->type() != S_IFLNK || !is_within(place->name, "/proc")) return;
  const std::string target = link_target(place->lower).value_or("");
  const std::string name = context.view.job_name(target);
  if (name == target || call.integer(at.path + 2) <= 0) return;
  const std::string shown = name.substr(0, call.integer(at.path + 2));
  write_bytes(call.thread(), call[at.path + 1], shown);
  call.answer(std::ssize(shown));
}

void get_working_folder(SystemCall& call, CallContext& context) {
  const ResolvedPath folder = locate_open(context.view, call.thread(), AT_FDCWD);
  if (!folder.is_diverted) return;
  if (folder.error) throw Errno{folder.error};
  if (folder.name.size() >= call[1]) throw Errno{ERANGE};
  write_bytes(call.thread(), call[0], {folder.name.c_str(), folder.name.size() + 1});
  call.answer(std::ssize(folder.name) + 1);
}

// The job's own changes happen in the layer.
void watch(SystemCall& call, CallContext& context) {
  std::optional<ResolvedPath> place =
      look_up(call, context, {1}, call[2] & IN_DONT_FOLLOW ? Last::keep : Last::follow);
  if (!place || place->error || place->is_kernels() || place->is_left_alone) return;
  copy_up_early(context.view, *place);
  if (place->type() == S_IFDIR) place->layer().make_folders(place->upper());
  if (place->type() == S_IFDIR || place->upper_type) call.set_text(1, place->upper());
}

// No process ends when a script's `cd` fails.
void change_folder(SystemCall& call, CallContext& context) {
  const ResolvedPath place = locate(context.view, PathAt{0}.of(call), Last::follow);
  if (call.process().program.is_shell && (place.error || place.type() != S_IFDIR))
    context.failures.chore_failed(call.process(), "cd found no " + call.text(0));
  follow_route(call, 0, route_read(place));
}

// A merged folder is listed once, when it is read from its start. Each entry gets a position of its own, and
// the job's call becomes an lseek to that of the next one. So the kernel keeps the place, for every
// descriptor that shares it, and seekdir and rewinddir work.
class Listings {
 public:
  void read(SystemCall& call, const CallContext& context) {
    const ResolvedPath folder = locate_open(context.view, call.thread(), call.integer(0));
    if (folder.error == ENOENT) throw Errno{ENOENT};
    if (!folder.error && folder.lower_type == S_IFDIR)
      context.scratch.note_file(Note::folder, join(folder.name, "."));
    if (folder.error || folder.type() != S_IFDIR || !needs_merging(context.view, folder)) return;
    const DescriptorState descriptor = descriptor_state(call.thread(), call.integer(0));
    if (descriptor.flags & O_PATH) return;
    long position = descriptor.position;
    if (position == 0)
      position =
          add({call.process().id, call.integer(0)}, list_entries(context.view, folder), context.processes);
    // Any other position is the kernel's: the folder has changed while it was being read.
    if (position < first_position || position >= highest_position_) return;
    call.is_done_by_guard = true;
    const auto listing = std::make_reverse_iterator(by_start_.upper_bound(position));
    if (listing == by_start_.rend() || position - listing->first > std::ssize(listing->second)) {
      context.scratch.note_once(Note::hindered, "it lost the job's place in a listing of " + folder.name);
      throw Errno{EIO};
    }
    std::string bytes;
    for (; position - listing->first < std::ssize(listing->second); ++position) {
      const std::string record =
          record_of(listing->second[position - listing->first], position + 1, call.number());
      if (bytes.size() + record.size() > static_cast<unsigned>(call[2])) {
        if (bytes.empty()) throw Errno{EINVAL};
        break;
      }
      bytes += record;
    }
    if (bytes.empty()) return call.answer(0);
    write_bytes(call.thread(), call[1], bytes);
    call.become(SYS_lseek);
    call.set(1, position);
    call.set(2, SEEK_SET);
    call.then([size = std::ssize(bytes)](long sought) { return sought < 0 ? sought : size; });
  }

 private:
  // Every file system allows these positions, and hardly gives them to an entry itself.
  static constexpr long first_position = 0x60000000;
  static constexpr long last_position = 0x7f000000;
  static constexpr size_t listings_kept_of_the_dead = 64;  // whose children may read on

  // A process and its descriptor. It has closed or rewound its earlier listing.
  using Reader = std::pair<pid_t, int>;

  long add(const Reader& reader, std::vector<FolderEntry> entries, Processes& processes) {
    if (next_start_ + std::ssize(entries) > last_position) next_start_ = first_position;
    const long start = std::exchange(next_start_, next_start_ + std::ssize(entries) + 1);
    highest_position_ = std::max(highest_position_, next_start_);
    by_start_.erase(by_start_.lower_bound(start), by_start_.lower_bound(next_start_));
    by_start_.erase(std::exchange(starts_[reader], start));
    by_start_[start] = std::move(entries);
    if (starts_.size() > next_sweep_) {
      std::erase_if(starts_, [&](const auto& entry) {
        if (processes.find(entry.first.first)) return false;
        by_start_.erase(entry.second);
        return true;
      });
      next_sweep_ = starts_.size() + listings_kept_of_the_dead;
    }
    return start;
  }

  // The older call has the type at the end.
  static std::string record_of(const FolderEntry& entry, long next, long call) {
    const uint16_t size =
        (offsetof(dirent64, d_name) + entry.name.size() + sizeof(ino_t)) / sizeof(ino_t) * sizeof(ino_t);
    std::string record = std::string(bytes_of(entry.inode)).append(bytes_of(next)).append(bytes_of(size));
    if (call == SYS_getdents64) record.append(bytes_of(entry.type));
    record.append(entry.name).resize(size);
    if (call != SYS_getdents64) record.back() = static_cast<char>(entry.type);
    return record;
  }

  std::map<long, std::vector<FolderEntry>> by_start_;
  long next_start_ = first_position;
  long highest_position_ = first_position;
  std::map<Reader, long> starts_;
  size_t next_sweep_ = listings_kept_of_the_dead;
};

}  // namespace

Traps reading_traps() {
  constexpr Condition from_working_folder{0, ~0U, static_cast<uint32_t>(AT_FDCWD)};
  const auto list = [listings = std::make_shared<Listings>()](SystemCall& call, CallContext& context) {
    listings->read(call, context);
  };
  return {
      // glibc's fstat makes these calls too, with a descriptor and AT_EMPTY_PATH, and need not stop.
      reads_status_at(SYS_newfstatat, 3, 2, {3, AT_EMPTY_PATH, 0}),
      reads_status_at(SYS_newfstatat, 3, 2, from_working_folder),
      reads_status_at(SYS_statx, 2, 4, {2, AT_EMPTY_PATH, 0}),
      reads_status_at(SYS_statx, 2, 4, from_working_folder),
      reads(SYS_faccessat, usual_path_at, Last::follow),
      {SYS_faccessat2,
       [](SystemCall& call, CallContext& context) {
         look_up(call, context, usual_path_at, last_of_flags(call[3]));
       }},
      {SYS_name_to_handle_at,
       [](SystemCall& call, CallContext& context) {
         look_up(call, context, usual_path_at, call[4] & AT_SYMLINK_FOLLOW ? Last::follow : Last::keep);
       }},
      reads(SYS_statfs, {0}, Last::follow),
      {SYS_chdir, change_folder},
      reads(SYS_getxattr, {0}, Last::follow),
      reads(SYS_lgetxattr, {0}, Last::keep),
      reads(SYS_listxattr, {0}, Last::follow),
      reads(SYS_llistxattr, {0}, Last::keep),
      {SYS_readlinkat,
       [](SystemCall& call, CallContext& context) { read_link(call, context, usual_path_at); }},
      {SYS_getcwd, get_working_folder},
      {SYS_inotify_add_watch, watch},
      {SYS_getdents64, list},
#ifdef SYS_stat
      {SYS_stat,
       [](SystemCall& call, CallContext& context) { read_status(call, context, {0}, Last::follow, 1); }},
      {SYS_lstat,
       [](SystemCall& call, CallContext& context) { read_status(call, context, {0}, Last::keep, 1); }},
      reads(SYS_access, {0}, Last::follow),
      {SYS_readlink, [](SystemCall& call, CallContext& context) { read_link(call, context, {0}); }},
      {SYS_getdents, list},
#endif
  };
}

}  // namespace perfcast::guard
