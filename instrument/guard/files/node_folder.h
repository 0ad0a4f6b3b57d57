// A folder on this node for the layers of its own file systems, which so keep their speed and stay apart from
// other nodes'. The guards of one probe share it, and the last to leave removes it.
//
// Slurm ends every process of a step with the step, so nothing of ours can wait on a node for the next one.
// The last guard therefore parks the layers in the scratch folder, and the next on that node fetches them.
#pragma once

#include <optional>
#include <string>

#include "instrument/guard/scratch.h"

namespace perfcast::guard {

class NodeFolder {
 public:
  // None if `parent` cannot take it.
  static std::optional<NodeFolder> enter(const std::string& parent, const Scratch& scratch);
  // Removes those of any probe that no guard holds: all were killed.
  static void remove_abandoned(const std::string& parent);

  const std::string& path() const { return path_; }
  // Where the layer with that key lives, once it has been fetched.
  std::string layer_root(const std::string& key) const;
  // Returns whether that worked.
  bool leave(bool job_goes_on);

 private:
  NodeFolder(std::string path, std::string parking, File lock)
      : path_(std::move(path)), parking_(std::move(parking)), lock_(std::move(lock)) {}

  std::string path_;
  std::string parking_;
  File lock_;
};

// System V objects and POSIX message queues are no files, so an empty file in the node's folder stands for
// each one that the job has made, and they are removed with it.
enum class IpcKind : char { memory = 'm', semaphore = 's', messages = 'q', posix_queue = 'p' };
std::string ipc_record_path(const std::string& node_folder, IpcKind kind, const std::string& id);

}  // namespace perfcast::guard
