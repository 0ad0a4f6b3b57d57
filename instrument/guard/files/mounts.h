// The file systems of this node, and which of them other nodes see too.
#pragma once

#include <map>
#include <string>

namespace perfcast::guard {

class UpperLayer;

struct Mount {
  enum class Kind {
    shared,  // by all nodes
    disk,    // this node's own
    memory,  // this node's own
    kernel,  // holds no files, as /proc does
  };

  Kind kind = Kind::shared;
  std::string key;  // equal for two guards that see the same files here
  const UpperLayer* layer = nullptr;
};

// By mount point.
using Mounts = std::map<std::string, Mount, std::less<>>;

// The file system of the scratch folder is shared whatever its type: a node may be serving it to the others.
Mounts read_mounts(const std::string& scratch_folder);

// Takes a canonical path.
const Mount& mount_of(const Mounts& mounts, std::string path);

}  // namespace perfcast::guard
