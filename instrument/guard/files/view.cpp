#include "instrument/guard/files/view.h"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <cstdlib>
#include <filesystem>

namespace perfcast::guard {
namespace {

// A failed write leaves less than this.
constexpr double least_free_bytes = 256 << 10;

// NFS tells only when the file is closed.
bool is_over_quota(const std::string& folder) {
  static const std::string block(64 << 10, '.');
  const std::string path = join(folder, "room." + host_name() + "." + std::to_string(getpid()));
  errno = 0;
  const File file(path, O_WRONLY | O_CREAT | O_APPEND);
  const bool has_failed =
      !file.is_open() || !file.write(block) || !file.write(".") || close(dup(file.descriptor())) != 0;
  const bool is_over = has_failed && (errno == EDQUOT || errno == ENOSPC);
  unlink(path.c_str());
  return is_over;
}

}  // namespace

std::vector<std::string> node_folder_parents(const Scratch& scratch) {
  std::vector<std::string> parents;
  for (const std::string& given : {std::string("/dev/shm"), scratch.settings(GuardSetting::own)["TMPDIR"],
                                   std::string("/tmp"), std::string("/var/tmp")}) {
    std::error_code absent;
    parents.push_back(std::filesystem::canonical(given, absent));
  }
  return parents;
}

View::View(const Scratch& scratch)
    : mounts_(read_mounts(scratch.folder())),
      folders_{scratch.folder()},
      left_alone_{scratch.path(trace::guard::traces_folder)} {
  const std::vector<std::string> parents = node_folder_parents(scratch);
  for (const std::string& parent : parents) {
    std::optional<NodeFolder>& folder = &parent == &parents.front() ? in_memory_ : on_disk_;
    const Mount::Kind wanted = &folder == &in_memory_ ? Mount::Kind::memory : Mount::Kind::disk;
    if (folder || parent.empty() || mount_of(mounts_, parent).kind != wanted) continue;
    folder = NodeFolder::enter(parent, scratch);
    if (folder) folders_.push_back(folder->path());
  }
  node_folder_ = folders_.size() > 1 ? folders_[1] : scratch.subfolder("node." + boot_id());
  hidden_ = folders_;
  if (std::string made = content_of(scratch.path(trace::guard::made_folder_file)); !made.empty())
    hidden_.push_back(std::move(made));

  const UpperLayer& shared = layers_.emplace_back(scratch.path("shared"));
  for (auto& [point, mount] : mounts_) {
    const std::optional<NodeFolder>& folder = mount.kind == Mount::Kind::memory ? in_memory_ : on_disk_;
    const bool is_local = mount.kind == Mount::Kind::memory || mount.kind == Mount::Kind::disk;
    mount.layer =
        !is_local ? &shared
                  : &layers_.emplace_back(folder ? folder->layer_root(mount.key) : scratch.path(mount.key));
  }

  struct statfs disk{};
  is_on_nfs_ = statfs(scratch.folder().c_str(), &disk) == 0 && disk.f_type == NFS_SUPER_MAGIC;

  // The daemon that started this task shares memory with it through these.
  for (const char* name : {"PMIX_DSTORE_ESH_BASE_PATH", "PMIX_DSTORE_21_BASE_PATH"}) {
    if (last_name(variable(name)).starts_with("pmix_dstor_")) left_alone_.push_back(variable(name));
  }
}

bool View::leave(bool job_goes_on) {
  const bool memory_is_kept = !in_memory_ || in_memory_->leave(job_goes_on);
  return (!on_disk_ || on_disk_->leave(job_goes_on)) && memory_is_kept;
}

bool View::is_left_alone(const std::string& real) const {
  return std::ranges::any_of(left_alone_,
                             [&](const std::string& folder) { return is_within(real, folder); }) ||
         (real.starts_with("/dev/shm/cuda.shm.") && type_of(real));  // of NVIDIA's Multi-Process Service
}

bool View::forget_missing_names(const UpperLayer& layer, const std::string& upper_folder) const {
  if (!is_on_nfs_ || !has_other_guards || &layer != &layers_.front()) return false;
  std::string folder = upper_folder;
  while (!File(folder, O_RDONLY | O_DIRECTORY).is_open() && folder.size() >= layer.root().size())
    folder = parent_of(folder);
  const File marks(join(upper_folder, marks_name), O_RDONLY | O_DIRECTORY);
  return true;
}

const UpperLayer* View::layer_with(std::string_view path) const {
  if (std::ranges::none_of(folders_, [&](const std::string& folder) { return is_within(path, folder); }))
    return nullptr;
  const auto found = std::ranges::find_if(
      layers_, [&](const UpperLayer& layer) { return is_within(path, layer.upper_root()); });
  return found == layers_.end() ? nullptr : &*found;
}

std::string View::job_name(const std::string& path) const {
  if (!path.starts_with('/')) return path;
  const UpperLayer* layer = layer_with(path);
  if (!layer) return mount_of(mounts_, path).layer->name_of_real(path);
  std::string name = path.substr(layer->upper_root().size());
  while (last_name(name) == marks_name) name.resize(name.size() - marks_name.size() - 1);
  return name.empty() ? "/" : name;
}

std::optional<std::string> View::full_folder(bool tries_writing) const {
  if (tries_writing && is_over_quota(folders_.front())) return parent_of(folders_.front());
  for (const std::string& folder : folders_) {
    struct statvfs disk{};
    if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) continue;
    const double free_bytes = static_cast<double>(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) *
                              static_cast<double>(disk.f_frsize);
    if (free_bytes < least_free_bytes || (disk.f_files > 0 && disk.f_favail == 0)) return parent_of(folder);
  }
  return std::nullopt;
}

}  // namespace perfcast::guard
