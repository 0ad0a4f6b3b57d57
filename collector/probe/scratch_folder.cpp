#include "collector/probe/scratch_folder.h"

#include <fmt/core.h>
#include <sys/wait.h>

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

// The guard knows what else a probe keeps on this node. Ctrl-C must not stop it half-way.
void sweep(const fs::path& folder) {
  try {
    waitpid(base::start({.words = {guard_program(), folder, "--sweep"}}, base::every_signal()), nullptr, 0);
  } catch (const base::Error&) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }
}

void sweep_killed_probes(const fs::path& store) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(store, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(scratch_prefix) && presence_of(name.substr(scratch_prefix.size())) == Presence::gone)
      sweep(entry.path());
  }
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
  fs::path folder;
  for (const fs::path& name : path_) {
    const fs::path parent = std::exchange(folder, folder / name);
    if (std::error_code ignored; fs::exists(folder, ignored)) continue;
    int error = 0;
    trace::guard::keeping_times(parent.c_str(), [&] {
      error = mkdir(folder.c_str(), folder == path_ ? S_IRWXU : ACCESSPERMS) == 0 ? 0 : errno;
    });
    if (error != 0 && error != EEXIST) {
      throw base::Error(
          fmt::format("cannot make a scratch folder in {}: {}", store.string(), std::strerror(error)),
          "name a folder that all ranks can write to with --store");
    }
    if (made.empty() && folder != path_) made = folder;
  }
  if (!made.empty()) std::ofstream(path_ / trace::guard::made_folder_file) << made.string();
}

ScratchFolder::~ScratchFolder() { sweep(path_); }

}  // namespace perfcast::collector
