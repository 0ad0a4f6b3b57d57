#include "instrument/guard/files/mounts.h"

#include "instrument/guard/system.h"

namespace perfcast::guard {
namespace {

// Sites keep adding kinds of parallel file system, so an unknown type counts as shared.
Mount::Kind kind_of_type(std::string_view type) {
  if (is_one_of(type, {"tmpfs", "ramfs", "devtmpfs", "hugetlbfs", "mqueue"})) return Mount::Kind::memory;
  if (is_one_of(type, {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "reiserfs",
                       "overlay", "squashfs", "erofs", "rootfs", "vfat", "exfat"}))
    return Mount::Kind::disk;
  if (is_one_of(type, {"proc", "sysfs", "devpts", "cgroup", "cgroup2", "cpuset", "debugfs", "tracefs",
                       "securityfs", "selinuxfs", "configfs", "bpf", "fusectl", "pstore", "efivarfs",
                       "binfmt_misc", "nsfs", "resctrl", "rpc_pipefs"}))
    return Mount::Kind::kernel;
  return Mount::Kind::shared;
}

// The kernel writes a space as \040.
std::string unescaped(std::string field) {
  for (size_t at = 0; (at = field.find('\\', at)) != std::string::npos; ++at)
    field.replace(at, 4, 1, static_cast<char>(std::stoi(field.substr(at + 1, 3), nullptr, 8)));
  return field;
}

}  // namespace

Mounts read_mounts(const std::string& scratch_folder) {
  Mounts mounts{{"/", {}}};
  for (const std::string& line : split(content_of("/proc/self/mountinfo"), '\n')) {
    // ID PARENT DEVICE ROOT POINT OPTIONS TAGS... - TYPE
    const std::vector<std::string> fields = split(line, ' ');
    const std::string point = unescaped(fields.at(4));
    mounts[point] = {kind_of_type(*(std::ranges::find(fields, "-") + 1)),
                     hash_of(boot_id() + " " + fields[2] + " " + fields[3] + " " + point)};
  }
  const Mount* with_scratch = &mount_of(mounts, scratch_folder);
  for (auto& [point, mount] : mounts) {
    if (&mount == with_scratch) mount.kind = Mount::Kind::shared;
  }
  return mounts;
}

const Mount& mount_of(const Mounts& mounts, std::string path) {
  for (;; path = parent_of(path)) {
    if (const auto found = mounts.find(path); found != mounts.end()) return found->second;
  }
}

}  // namespace perfcast::guard
