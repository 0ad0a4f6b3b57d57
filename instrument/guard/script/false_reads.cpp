#include "instrument/guard/script/false_reads.h"

#include <ctime>
#include <utility>

#include "instrument/guard/proc.h"
#include "instrument/trace/utilities.h"

namespace perfcast::guard {
namespace {

// Open MPI's launcher leaves files for its ranks in a session folder, and Python keeps what it has compiled.
bool is_bookkeeping(const std::string& name) {
  return std::ranges::any_of(std::array{"/ompi.", "/prte.", "/pmix", "/__pycache__/"},
                             [&](const char* folder) { return name.find(folder) != std::string::npos; });
}

bool is_of_the_system(const std::string& name) { return is_within(name, "/proc") || is_within(name, "/sys"); }

constexpr size_t most_read_backs = 1000;
// Each turn that is passed over looks at so many files.
constexpr size_t most_own_inputs = 100;

bool is_installed(const std::string& name) {
  return is_within(name, "/usr") || is_within(name, "/etc") || name.find("/lib/") != std::string::npos;
}

bool only_starts_programs(const Program& program) {
  return program.is_shell || program.role != ProcessRole::plain || trace::is_wrapper(program.name) ||
         trace::is_utility(program.name) ||
         is_one_of(program.name, {"make", "xargs", "parallel", "torchrun"});
}

}  // namespace

FileTime file_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return {now.tv_sec, now.tv_nsec};
}

// By the order's own time, which is the file server's.
void FalseReads::job_is_cut_off() {
  struct stat order{};
  if (!cut_ && stat(scratch_.path(trace::guard::order_file).c_str(), &order) == 0)
    cut_ = {order.st_mtim.tv_sec, order.st_mtim.tv_nsec};
  note_piped_drivers();
}

// One that has ended before the job was cut off has read nothing false, as the tool behind `module` has.
void FalseReads::note_piped_drivers() {
  for (const auto& [id, name] : std::exchange(piped_drivers_, {}))
    scratch_.note_once(Note::read_by_driver, name);
}

void FalseReads::mark_unfinished(FileTime since) { unfinished_[since] = file_clock(); }

bool FalseReads::is_unfinished(FileTime written) const {
  return std::ranges::any_of(
      unfinished_, [&](const auto& span) { return span.first <= written && written <= span.second; });
}

void FalseReads::touch_outputs_of(const GuardedProcess& process) const {
  for (const auto& [descriptor, path] : descriptors_of(process.id)) {
    if (view_.layer_with(path) && (descriptor_state(process.id, descriptor).flags & O_ACCMODE) != O_RDONLY)
      utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
  }
}

void FalseReads::opens_to_write(const GuardedProcess& writer, const std::string& name, int flags) {
  if (cut_ && (flags & O_TRUNC)) begun_[name] = seconds_since_1970() - writer.delay.seconds;
}

void FalseReads::opens(const GuardedProcess& reader, const std::string& name, const std::string& changed,
                       int flags) {
  if (is_bookkeeping(name) || is_of_the_system(name)) return;
  Step* step = reader.step.get();
  struct stat file{};
  if (changed.empty() || stat(changed.c_str(), &file) != 0) {
    if (step) step->inputs.insert(std::hash<std::string>()(name));
    if (step && !is_installed(name) && step->own_inputs.size() < most_own_inputs)
      step->own_inputs.insert(name);
    return;
  }
  const FileTime written{file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
  // What may be created is as likely to be output.
  const bool is_false = cut_ && written > *cut_ && !(flags & O_CREAT);
  if (is_false && ((flags & O_ACCMODE) == O_RDONLY || (step && written <= step->began))) {
    if (trace::is_utility(reader.program.name)) {
      scratch_.note_once(Note::read_by_utility, name);
    } else if (noted_.size() <= most_read_backs && noted_.emplace(name, written).second) {
      // The last stands for all that are left out.
      const bool is_last = noted_.size() > most_read_backs;
      const double now = seconds_since_1970() - reader.delay.seconds;
      scratch_.note(Note::read_back, std::to_string(is_last || !begun_.contains(name) ? 0 : begun_.at(name)) +
                                         " " + std::to_string(is_last ? 2 * now : now) + " " + name);
    }
    if (reader.is_driver) scratch_.note_once(Note::read_by_driver, reader.program.name);
  }
  if (!step) {
    if (trace::is_utility(reader.program.name) && is_unfinished(written))
      copiers_.try_emplace(reader.id, file_clock(CLOCK_REALTIME_COARSE));
  } else if (written <= step->began) {
    step->reads_changed = true;
    step->reads_false |= is_false;
    if (is_unfinished(written)) step->unfinished_input = name;
  }
}

void FalseReads::inherits(const GuardedProcess& reader, const std::string& path) {
  if (type_of(path) == S_IFREG) opens(reader, view_.job_name(path), view_.layer_with(path) ? path : "");
}

void FalseReads::ended(const GuardedProcess& process) {
  piped_drivers_.erase(process.id);
  if (const auto copier = copiers_.extract(process.id)) mark_unfinished(copier.mapped());
}

void FalseReads::note_driver_of(const GuardedProcess& process) {
  const Thread* above = processes_.find(process.parent);
  while (above && only_starts_programs(above->process->program))
    above = processes_.find(above->process->parent);
  if (!above) return;
  GuardedProcess& driver = *above->process;
  driver.is_driver = true;
  const auto output_of = [](const GuardedProcess& one) {
    return link_target(descriptor_path(one.id, STDOUT_FILENO)).value_or("");
  };
  const Thread* parent = processes_.find(process.parent);
  const bool is_rank = parent->process->program.role != ProcessRole::plain;
  if (!is_rank && !output_of(process).starts_with('/') && output_of(process) != output_of(driver))
    piped_drivers_[driver.id] = driver.program.name;
  if (cut_) note_piped_drivers();
}

}  // namespace perfcast::guard
