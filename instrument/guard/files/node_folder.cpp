#include "instrument/guard/files/node_folder.h"

#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include <cstdio>

#include "instrument/guard/files/copy.h"

namespace perfcast::guard {
namespace {

constexpr std::string_view folder_prefix = ".perfcast-probe-";
constexpr std::string_view layer_prefix = "layer.";
constexpr std::string_view ipc_prefix = "ipc.";
// Each failure means that another guard has just removed the folder.
constexpr int entering_attempts = 20;

// Anyone may have made the name first. Not open if it is no folder of ours, or no longer there.
File lock_own_folder(const std::string& path, int how) {
  File folder(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  struct stat held{};
  struct stat named{};
  if (fstat(folder.descriptor(), &held) != 0 || held.st_uid != geteuid()) return {};
  while (flock(folder.descriptor(), how) != 0) {
    if (errno != EINTR) return {};
  }
  return lstat(path.c_str(), &named) == 0 && named.st_ino == held.st_ino ? std::move(folder) : File();
}

void remove_ipc_object(IpcKind kind, const std::string& id) {
  switch (kind) {
    case IpcKind::memory:
      shmctl(std::stoi(id), IPC_RMID, nullptr);
      break;
    case IpcKind::semaphore:
      semctl(std::stoi(id), 0, IPC_RMID);
      break;
    case IpcKind::messages:
      msgctl(std::stoi(id), IPC_RMID, nullptr);
      break;
    case IpcKind::posix_queue:
      syscall(SYS_mq_unlink, id.c_str());
  }
}

void remove_node_folder(const std::string& path) {
  for (const std::string& name : names_in(path)) {
    if (name.starts_with(ipc_prefix))
      remove_ipc_object(static_cast<IpcKind>(name[ipc_prefix.size()]), name.substr(ipc_prefix.size() + 1));
  }
  remove_tree(path);
}

}  // namespace

std::string ipc_record_path(const std::string& node_folder, IpcKind kind, const std::string& id) {
  return join(node_folder, std::string(ipc_prefix) + static_cast<char>(kind) + id);
}

void NodeFolder::remove_abandoned(const std::string& parent) {
  for (const std::string& name : names_in(parent)) {
    if (!name.starts_with(folder_prefix)) continue;
    const File lock = lock_own_folder(join(parent, name), LOCK_EX | LOCK_NB);
    if (lock.is_open()) remove_node_folder(join(parent, name));
  }
}

std::optional<NodeFolder> NodeFolder::enter(const std::string& parent, const Scratch& scratch) {
  const std::string path = join(parent, std::string(folder_prefix) + hash_of(scratch.folder()));
  for (int attempt = 0; attempt < entering_attempts; ++attempt) {
    const bool is_new = mkdir(path.c_str(), S_IRWXU) == 0;
    File lock = lock_own_folder(path, LOCK_SH);
    if (!lock.is_open()) continue;
    if (is_new) remove_abandoned(parent);
    return NodeFolder(path, scratch.subfolder("parked"), std::move(lock));
  }
  return std::nullopt;
}

std::string NodeFolder::layer_root(const std::string& key) const {
  const std::string name = std::string(layer_prefix) + key;
  std::string root = join(path_, name);
  const std::string parked = join(parking_, name);
  if (!type_of(parked)) return root;
  const File turn(join(path_, "fetching"), O_WRONLY | O_CREAT);
  check(flock(turn.descriptor(), LOCK_EX));
  if (type_of(parked)) copy_tree(parked, root);
  remove_tree(parked);
  return root;
}

// A lock that cannot be made exclusive is given up, so one of two guards that leave together gets it.
bool NodeFolder::leave(bool job_goes_on) {
  const File lock = std::move(lock_);
  if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) return true;
  bool is_parked = true;
  try {
    for (const std::string& name : job_goes_on ? names_in(path_) : std::vector<std::string>()) {
      if (name.starts_with(layer_prefix)) copy_tree(join(path_, name), join(parking_, name));
    }
  } catch (const Errno&) {
    is_parked = false;
  }
  remove_node_folder(path_);
  flock(lock.descriptor(), LOCK_UN);
  return is_parked;
}

}  // namespace perfcast::guard
