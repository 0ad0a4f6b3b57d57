#include "collector/probe/scratch_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "base/files.h"
#include "base/held_signals.h"
#include "base/process.h"
#include "collector/store/owner.h"
#include "collector/store/paths.h"
#include "instrument/trace/guard_protocol.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

using store_paths::scratch_prefix;

// Another probe may remove the store between two steps of making a folder in it.
constexpr int making_attempts = 5;

// The guard knows what else a probe keeps on this node. Ctrl-C must not stop it half-way.
void sweep(const fs::path& folder) {
  try {
    waitpid(base::start({.words = {guard_program(), folder, "--sweep"}}, base::every_signal()), nullptr, 0);
  } catch (const base::Error&) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }
}

bool is_scratch(const fs::directory_entry& entry) {
  return entry.path().filename().string().starts_with(scratch_prefix);
}

// The probe that made the store removes it. Where others still use it, they inherit that duty. They leave in
// turn, so that none inherits it after it has looked.
void leave(const fs::path& folder) {
  const fs::path store = folder.parent_path();
  std::error_code ignored;
  if (!std::ranges::all_of(fs::directory_iterator(store, ignored), is_scratch)) return sweep(folder);
  const base::Descriptor turn(open(store.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(turn.get(), LOCK_EX);  // Without flock, as on some Lustre, an empty folder may stay.
  std::string made;
  std::getline(std::ifstream(folder / trace::guard::made_folder_file), made, '\0');
  sweep(folder);
  if (made.empty()) return;
  for (const auto& entry : fs::directory_iterator(store, ignored)) {
    if (is_scratch(entry)) std::ofstream(entry.path() / trace::guard::made_folder_file) << made;
  }
}

void sweep_killed_probes(const fs::path& store) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(store, ignored)) {
    const std::string name = entry.path().filename();
    if (is_scratch(entry) && presence_of(name.substr(scratch_prefix.size())) == Presence::gone)
      leave(entry.path());
  }
}

// Returns 0 or the system's error. `made` is the outermost folder above it that this process has made.
int make_scratch(const fs::path& scratch, fs::path& made) {
  fs::path folder;
  for (const fs::path& name : scratch) {
    const fs::path parent = std::exchange(folder, folder / name);
    if (std::error_code ignored; fs::exists(folder, ignored)) continue;
    int error = 0;
    trace::guard::keeping_times(parent.c_str(), [&] {
      error = mkdir(folder.c_str(), folder == scratch ? S_IRWXU : ACCESSPERMS) == 0 ? 0 : errno;
    });
    if (error != 0 && error != EEXIST) return error;
    if (made.empty() && folder != scratch) made = folder;
  }
  return 0;
}

}  // namespace

fs::path guard_program() { return base::library_folder() / trace::guard::program; }

ScratchFolder::ScratchFolder(const fs::path& store) {
  if (!base::find_program(guard_program()))
    throw base::Error(guard_program().string() + " is missing, which a probe needs",
                      "install Perfcast again");
  path_ = fs::weakly_canonical(fs::absolute(store) / (std::string(scratch_prefix) + this_owner()));
  sweep_killed_probes(path_.parent_path());
  fs::path made;
  int error = ENOENT;
  for (int attempt = 0; attempt < making_attempts && error == ENOENT; ++attempt)
    error = make_scratch(path_, made);
  if (error != 0) {
    throw base::Error(
        fmt::format("cannot make a scratch folder in {}: {}", store.string(), std::strerror(error)),
        "name a folder that all ranks can write to with --store");
  }
  if (!made.empty()) std::ofstream(path_ / trace::guard::made_folder_file) << made.string();
}

ScratchFolder::~ScratchFolder() { leave(path_); }

}  // namespace perfcast::collector
