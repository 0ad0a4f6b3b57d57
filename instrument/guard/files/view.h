// The files as the job sees them: each real file system, with a layer of the job's changes above it.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "instrument/guard/files/copy.h"
#include "instrument/guard/files/layer.h"
#include "instrument/guard/files/mounts.h"
#include "instrument/guard/files/node_folder.h"

namespace perfcast::guard {

class View {
 public:
  // Throws Errno.
  explicit View(const Scratch& scratch);
  View(const View&) = delete;
  View& operator=(const View&) = delete;

  const Mounts& mounts() const { return mounts_; }
  // A folder that only this node's guards share.
  const std::string& node_folder() const { return node_folder_; }
  // Gives up the node's folders. Returns false if they could not be kept for the job's next step.
  bool leave(bool job_goes_on);

  // Whether changes at this real path are really made.
  bool is_left_alone(const std::string& real) const;
  // Our own folders may lie among the job's, where `rm -rf *` or `du` must not wander into them.
  const std::vector<std::string>& hidden() const { return hidden_; }

  // The layer whose upper files hold this path.
  const UpperLayer* layer_with(std::string_view path) const;
  // What the job calls a path that the kernel reports, such as its working folder.
  std::string job_name(const std::string& path) const;

  // One of our folders whose disk has no room left. Only writing shows a quota.
  std::optional<std::string> full_folder(bool tries_writing) const;

  // NFS remembers for a minute that a name was missing, unless its folder is opened. Returns whether that was
  // necessary, since another node may have added the name to the layer.
  bool forget_missing_names(const UpperLayer& layer, const std::string& upper_folder) const;

  CopyProgress progress;                                                          // of each copy
  std::function<void(const std::string& real, const std::string& copy)> on_copy;  // of a regular file
  bool has_other_guards = false;

 private:
  Mounts mounts_;
  std::deque<UpperLayer> layers_;
  std::optional<NodeFolder> in_memory_;
  std::optional<NodeFolder> on_disk_;
  bool is_on_nfs_ = false;
  std::string node_folder_;
  std::vector<std::string> folders_;
  std::vector<std::string> hidden_;
  std::vector<std::string> left_alone_;
};

// Where a node may keep its folders: first the place in memory, then those on disks.
std::vector<std::string> node_folder_parents(const Scratch& scratch);

}  // namespace perfcast::guard
