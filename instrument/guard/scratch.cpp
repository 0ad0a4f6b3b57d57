#include "instrument/guard/scratch.h"

namespace perfcast::guard {
namespace {

namespace protocol = trace::guard;

// Set aside at the start, so that a full disk can be reported: about two minutes of a busy process's clock.
constexpr off_t reserved_note_bytes = 1 << 20;
constexpr size_t most_notes_of_a_kind = 20;
constexpr double poll_seconds = 0.01;
// A process that is being killed may still finish making a file.
constexpr int removal_attempts = 50;

}  // namespace

std::string Scratch::subfolder(std::string_view name) const {
  mkdir(path(name).c_str(), S_IRWXU);
  return path(name);
}

Directive Scratch::order() const {
  const File file(path(protocol::order_file), O_RDONLY);
  if (!file.is_open()) return errno == ENOENT || errno == ESTALE ? Directive::stop : Directive::run;
  const std::string byte = file.read(1);
  return byte.empty() ? Directive::run : static_cast<Directive>(byte[0]);
}

void Scratch::give(Directive order) const {
  File(path(protocol::order_file), O_WRONLY).write(std::string(1, static_cast<char>(order)));
}

std::map<std::string, std::string> Scratch::settings(GuardSetting kind) const {
  std::map<std::string, std::string> settings;
  for (const std::string& entry : split(content_of(path(protocol::environment_file)), '\0')) {
    const size_t equals = entry.find('=');
    if (entry.starts_with(static_cast<char>(kind)))
      settings[entry.substr(1, equals - 1)] = entry.substr(equals + 1);
  }
  return settings;
}

void Scratch::announce_guard() const {
  const File mark(join(subfolder(protocol::alive_folder), guard_name_), O_WRONLY | O_CREAT);
}

void Scratch::withdraw_guard() const { unlink(join(path(protocol::alive_folder), guard_name_).c_str()); }

void Scratch::await_other_guards(double seconds) const {
  const double until = seconds_since_1970() + seconds;
  while (!names_in(path(protocol::alive_folder)).empty() && seconds_since_1970() < until)
    sleep_for(poll_seconds);
}

bool Scratch::open_notes() {
  notes_ = File(join(subfolder(protocol::notes_folder), guard_name_), O_WRONLY | O_CREAT | O_APPEND);
  if (notes_.is_open() && variable("SLURM_PROCID").size() <= 1)
    fallocate(notes_.descriptor(), FALLOC_FL_KEEP_SIZE, 0, reserved_note_bytes);
  return notes_.is_open();
}

void Scratch::note_once(Note kind, const std::string& text) {
  std::set<std::string>& noted = noted_[kind];
  if (noted.size() < most_notes_of_a_kind && noted.insert(text).second) note(kind, text);
}

void Scratch::note_file(Note kind, const std::string& name) {
  const auto holds = [&](const char* folder) { return is_within(name, folder); };
  // Not all of /usr, /var and /dev, where sites keep their users' files too.
  const std::array system{"/bin",      "/etc",       "/lib",         "/lib64",   "/proc",      "/run",
                          "/sys",      "/usr/bin",   "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec",
                          "/usr/sbin", "/usr/share", "/var/cache",   "/var/lib", "/var/spool"};
  const bool is_users = std::ranges::none_of(system, holds);
  // Of Python's thousands, its packages' compiled parts tell of an update.
  const bool is_module =
      name.ends_with(".pyc") || name.ends_with("/__pycache__") ||
      (kind == Note::absent && (name + ".").find(".so.") != std::string::npos) ||
      ((name.ends_with(".py") || kind != Note::input) && name.find("/lib/python") != std::string::npos);
  std::set<std::string>& noted = noted_[kind];
  if (is_users && !is_module && !is_within(name, folder_) && noted.size() <= protocol::most_noted_files &&
      noted.insert(name).second)
    note(kind, name);
}

void Scratch::note(Note kind, std::string text) {
  std::ranges::replace(text, '\n', ' ');
  notes_.write(static_cast<char>(kind) + text + "\n");
  has_new_notes_ = true;
}

// NFS sends a file's changes to the server whenever a descriptor of it is closed.
void Scratch::publish_notes() {
  if (std::exchange(has_new_notes_, false)) close(dup(notes_.descriptor()));
}

void Scratch::refuse(const std::string& reason) {
  note_once(Note::refused, reason);
  publish_notes();
  give(Directive::stop);
}

void Scratch::remove() const {
  const std::string made = content_of(path(protocol::made_folder_file));
  unlink(path(protocol::order_file).c_str());
  for (int attempt = 0; attempt < removal_attempts && type_of(folder_) == S_IFDIR; ++attempt) {
    if (attempt > 0) sleep_for(poll_seconds);
    for (const std::string& name : names_in(folder_)) remove_tree(path(name));
    protocol::keeping_times(parent_of(folder_).c_str(), [&] { rmdir(folder_.c_str()); });
  }
  for (std::string outer = parent_of(folder_); !made.empty() && is_within(outer, made);
       outer = parent_of(outer))
    protocol::keeping_times(parent_of(outer).c_str(), [&] { rmdir(outer.c_str()); });
}

}  // namespace perfcast::guard
