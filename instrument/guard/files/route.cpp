#include "instrument/guard/files/route.h"

#include "instrument/guard/files/copy_up.h"
#include "instrument/guard/files/entries.h"

namespace perfcast::guard {
namespace {

Redirection as_it_is(const ResolvedPath& place) {
  return place.is_diverted ? Redirection(place.shown()) : std::nullopt;
}

bool changes_content(int flags) { return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC); }

Redirection route_nameless(const ResolvedPath& folder) {
  if (folder.type() != S_IFDIR) throw Errno{folder.type() ? ENOTDIR : ENOENT};
  check(access(folder.shown().c_str(), W_OK | X_OK));
  folder.layer().make_folders(folder.upper());
  return folder.upper();
}

}  // namespace

Redirection route_read(const ResolvedPath& place) {
  if (!place.is_diverted && (place.error || !place.has_marks)) return std::nullopt;
  if (place.error || !place.type()) throw Errno{place.error ? place.error : ENOENT};
  std::string shown = place.shown();
  return place.is_diverted || shown != place.lower ? Redirection(std::move(shown)) : std::nullopt;
}

bool open_may_write(int flags) { return !(flags & O_PATH) && (changes_content(flags) || (flags & O_CREAT)); }

Last last_of_open(int flags) {
  if (open_may_write(flags) && (flags & O_CREAT))
    return flags & (O_EXCL | O_NOFOLLOW) ? Last::entry : Last::create;
  return flags & O_NOFOLLOW ? Last::keep : Last::follow;
}

Redirection route_open(const View& view, ResolvedPath& place, int flags) {
  if (place.error) throw Errno{place.error};
  if (place.is_left_alone) return as_it_is(place);
  if ((flags & O_TMPFILE) == O_TMPFILE) return route_nameless(place);
  if ((flags & O_CREAT) && place.trailing_slash) throw Errno{EISDIR};
  if (!place.type()) {
    if (!(flags & O_CREAT) || place.is_kernels()) throw Errno{ENOENT};
    prepare_entry(view, place);
    return place.upper();
  }
  if ((flags & O_CREAT) && (flags & O_EXCL)) throw Errno{EEXIST};
  if (place.type() != S_IFREG || place.is_kernels()) return as_it_is(place);
  // flock(1) opens its file so, and all that lock it must meet at the same one.
  if (!changes_content(flags)) copy_up_early(view, place);
  if (!place.upper_type && changes_content(flags)) {
    if (flags & O_DIRECTORY) throw Errno{ENOTDIR};
    check(access(place.lower.c_str(), W_OK));
    copy_up(view, place, flags & O_TRUNC ? Content::drop : Content::keep);
  }
  return place.shown();
}

void copy_up_early(const View& view, ResolvedPath& place) {
  constexpr off_t most_bytes = 64 << 20;
  if (place.upper_type || place.lower_type != S_IFREG || place.is_kernels() || place.is_left_alone) return;
  if (access(place.lower.c_str(), R_OK | W_OK) == 0 && status_of(place.lower).st_size <= most_bytes)
    copy_up(view, place, Content::keep);
}

Redirection route_create(const View& view, const ResolvedPath& place, bool makes_folder) {
  if (place.error) throw Errno{place.error};
  if (place.is_left_alone) return as_it_is(place);
  if (place.type()) throw Errno{EEXIST};
  if (place.trailing_slash && !makes_folder) throw Errno{ENOENT};
  prepare_entry(view, place);
  return place.upper();
}

Redirection route_change(const View& view, ResolvedPath& place, Right right) {
  if (place.error || !place.type()) throw Errno{place.error ? place.error : ENOENT};
  if (place.is_left_alone) return as_it_is(place);
  if (place.is_kernels()) throw Errno{EPERM};
  const std::string shown = place.shown();
  if (access(shown.c_str(), W_OK) != 0 && errno == EROFS) throw Errno{EROFS};
  if (geteuid() != 0 && geteuid() != status_of(shown).st_uid) {
    if (right == Right::owner) throw Errno{EPERM};
    check(access(shown.c_str(), W_OK));
  }
  copy_up(view, place, Content::keep);
  return place.shown();
}

std::optional<timespec> entries_changed(const ResolvedPath& folder) {
  if (folder.error || !folder.has_marks || folder.shown() != folder.lower) return std::nullopt;
  return status_of(join(folder.upper(), marks_name)).st_mtim;
}

}  // namespace perfcast::guard
