#include "instrument/guard/files/place.h"

#include "instrument/guard/proc.h"

namespace perfcast::guard {
namespace {

constexpr int most_symlinks = 40;  // as in Linux

class Walk {
 public:
  Walk(const View& view, Last last, Purpose purpose) : view_(view), last_(last), purpose_(purpose) {
    go_to_root();
  }

  // Returns the name that the file has, or had last.
  std::string start_at_open(pid_t thread, int descriptor) {
    const auto path = link_target(open_path(thread, descriptor));
    if (!path || !path->starts_with('/')) {
      error_ = path ? ENOTDIR : EBADF;
      return "";
    }
    std::string name = view_.job_name(*path);
    const Last last = std::exchange(last_, Last::entry);
    const Purpose purpose = std::exchange(purpose_, Purpose::change);
    walk(name);
    last_ = last;
    purpose_ = purpose;
    // A real file that the job has removed may have a successor of its name.
    const bool is_gone =
        !here().type() || (!view_.layer_with(*path) && (!here().lower_type || here().lower != *path));
    if ((!error_ || error_ == ENOTDIR) && is_gone) error_ = ENOENT;
    is_diverted_ |= name != *path;
    return name;
  }

  // ".." leads out of a folder that has been removed.
  void walk_from_open(const PathArgument& argument) {
    std::string name = start_at_open(argument.thread, argument.folder);
    std::string_view path = argument.path;
    if (error_ != ENOENT || !is_within(path, "..")) return walk(path, argument.process, argument.thread);
    for (; is_within(path, ".."); path.remove_prefix(std::min(path.find_first_not_of('/', 2), path.size())))
      name = parent_of(name);
    error_ = 0;
    go_to_root();
    walk(join(name, path.empty() ? "." : path), argument.process, argument.thread);
  }

  void walk(std::string_view path, pid_t process = 0, pid_t thread = 0) {
    process_ = process;
    thread_ = thread;
    rest_ = path;
    for (at_ = 0; !error_ && !is_done_ && !at_end();) advance();
    const bool must_be_folder = trailing_slash_ && !is_done_ && follows_last();
    if (!error_ && must_be_folder && here().type() && here().type() != S_IFDIR) error_ = ENOTDIR;
  }

  ResolvedPath result() {
    ResolvedPath place = std::move(here());
    place.error = error_;
    place.is_diverted = is_diverted_;
    place.trailing_slash = trailing_slash_;
    place.trailing_dots = trailing_dots_;
    place.is_left_alone |= !place.upper_type && view_.is_left_alone(place.lower);
    return place;
  }

 private:
  ResolvedPath& here() { return trail_.back(); }
  bool at_end() const { return rest_.find_first_not_of('/', at_) == std::string::npos; }

  bool follows_last() const {
    return last_ == Last::follow || last_ == (trailing_slash_ ? Last::keep : Last::create);
  }

  void go_to_root() {
    if (!trail_.empty()) return trail_.resize(1);
    constexpr size_t usual_depth = 16;
    trail_.reserve(usual_depth);
    trail_.push_back({.name = "/", .lower = "/", .lower_type = S_IFDIR, .mount = &view_.mounts().at("/")});
    look_in_layer(here());
  }

  mode_t type_or_error(const std::string& path) {
    const mode_t type = type_of(path);
    if (!type && errno != ENOENT && errno != ENOTDIR) error_ = errno;
    return type;
  }

  void look_in_layer(ResolvedPath& place) {
    const std::string upper = place.upper();
    place.upper_type = type_or_error(upper);
    if (!place.upper_type && view_.forget_missing_names(place.layer(), parent_of(upper)))
      place.upper_type = type_or_error(upper);
    place.has_marks = place.upper_type == S_IFDIR && type_of(join(upper, marks_name));
  }

  void advance() {
    if (here().type() != S_IFDIR) {
      error_ = here().type() ? ENOTDIR : ENOENT;
      return;
    }
    if (here().has_marks && access(here().shown().c_str(), X_OK) != 0) {
      error_ = errno;
      is_diverted_ = true;
      return;
    }
    const size_t start = rest_.find_first_not_of('/', at_);
    at_ = std::min(rest_.find('/', start), rest_.size());
    const std::string name = rest_.substr(start, at_ - start);
    trailing_slash_ = at_end() && at_ < rest_.size();
    trailing_dots_ = name == "." || name == ".." ? static_cast<int>(name.size()) : 0;
    if (name == ".." && trail_.size() > 1) trail_.pop_back();
    if (trailing_dots_) return;
    enter(name);
    if (error_) return;
    if (const UpperLayer* layer = view_.layer_with(here().lower);
        layer && here().lower == layer->upper_root()) {
      // The job has learnt a path in a layer, say from /proc/self/maps. It stands for the job's own name.
      is_diverted_ = true;
      return go_to_root();
    }
    // MPI reads thousands of paths in /sys, whose many symlinks never lead out of it.
    is_done_ = purpose_ == Purpose::read && !is_diverted_ && is_within(here().name, "/sys");
    if (!is_done_ && here().type() == S_IFLNK && (!at_end() || follows_last())) follow_symlink();
  }

  // The entry is read before its mark, and a removal writes them in the other order, so a reader never
  // glimpses the real file under a copy that is being removed.
  void enter(const std::string& name) {
    const ResolvedPath& folder = here();
    ResolvedPath place{
        .name = join(folder.name, name), .lower = join(folder.lower, name), .mount = folder.mount};
    bool has_lower = folder.lower_type != 0;
    const auto mounted = has_lower ? view_.mounts().find(place.lower) : view_.mounts().end();
    if (mounted != view_.mounts().end()) place.mount = &mounted->second;
    if ((folder.upper_type || place.mount != folder.mount) && !place.is_kernels()) look_in_layer(place);
    if (name == marks_name) error_ = EINVAL;
    if (const auto mark = folder.upper_type ? link_target(mark_path(place.upper())) : std::nullopt) {
      is_diverted_ = true;
      has_lower = *mark != removed_mark;
      if (has_lower) place.lower = *mark;
    }
    if (has_lower) place.lower_type = type_or_error(place.lower);
    if (place.upper_type == S_IFDIR && place.lower_type != S_IFDIR) place.lower_type = 0;
    if (!place.upper_type && place.lower_type == S_IFREG && !place.is_kernels()) adopt_twin(place);
    is_diverted_ |= place.upper_type && place.lower_type != S_IFDIR;
    trail_.push_back(std::move(place));
  }

  // A real file may have been changed under another of its names.
  static void adopt_twin(ResolvedPath& place) {
    if (!type_of(place.layer().root() + "/twins")) return;
    const struct stat real = status_of(place.lower);
    const std::string twin = place.layer().twin_path(real);
    if (real.st_nlink < 2 || !type_of(twin)) return;
    place.layer().make_folders(parent_of(place.upper()));
    if (link(twin.c_str(), place.upper().c_str()) == 0 || errno == EEXIST) place.upper_type = S_IFREG;
  }

  std::optional<std::string> target_of_link() {
    if (here().name == "/proc/self") return std::to_string(process_);
    if (here().name == "/proc/thread-self")
      return std::to_string(process_) + "/task/" + std::to_string(thread_);
    return link_target(here().upper_type ? here().upper() : here().lower);
  }

  void follow_symlink() {
    std::optional<std::string> target = target_of_link();
    if (!target || ++symlinks_ > most_symlinks) {
      error_ = target ? ELOOP : errno;
      return;
    }
    if (is_within(here().name, "/proc")) {
      if (only_kernel_can_follow(*target)) {
        is_done_ = here().is_left_alone = true;
        if (!at_end()) error_ = ENOTDIR;
        return;
      }
      const std::string name = view_.job_name(*target);
      is_diverted_ |= name != *target;
      target = name;
    }
    trail_.pop_back();
    if (target->starts_with('/')) go_to_root();
    rest_ = *target + rest_.substr(at_);
    at_ = 0;
  }

  // Links in /proc lead to pipes and nameless files too, and to an open file whatever its name is by now.
  bool only_kernel_can_follow(const std::string& target) {
    if (!target.starts_with('/')) return target.find(':') != std::string::npos;
    struct stat file{};
    if (stat(here().lower.c_str(), &file) != 0 || S_ISDIR(file.st_mode)) return false;
    return purpose_ == Purpose::read || file.st_nlink == 0 || view_.layer_with(target);
  }

  const View& view_;
  Last last_;
  Purpose purpose_;
  pid_t process_ = 0;
  pid_t thread_ = 0;
  std::vector<ResolvedPath> trail_;  // from the root to where the walk is
  std::string rest_;
  size_t at_ = 0;
  int symlinks_ = 0;
  int error_ = 0;
  int trailing_dots_ = 0;
  bool trailing_slash_ = false;
  bool is_diverted_ = false;
  bool is_done_ = false;
};

}  // namespace

// A real folder stays itself when entries change, so that its device and inode numbers hold.
std::string ResolvedPath::shown() const {
  if (!upper_type) return lower;
  if (upper_type != S_IFDIR || !lower_type) return upper();
  const std::string stand_in = stand_in_path(upper());
  return has_marks && type_of(stand_in) ? stand_in : lower;
}

ResolvedPath locate(const View& view, const PathArgument& argument, Last last, Purpose purpose) {
  if (argument.path.empty()) throw Errno{ENOENT};
  Walk walk(view, last, purpose);
  if (argument.path.starts_with('/')) {
    walk.walk(argument.path, argument.process, argument.thread);
  } else {
    walk.walk_from_open(argument);
  }
  return walk.result();
}

ResolvedPath locate(const View& view, const std::string& name) {
  return locate(view, {.path = name}, Last::entry);
}

ResolvedPath locate_open(const View& view, pid_t thread, int descriptor) {
  Walk walk(view, Last::entry, Purpose::change);
  walk.start_at_open(thread, descriptor);
  return walk.result();
}

}  // namespace perfcast::guard
