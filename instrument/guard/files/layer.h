// The changes that a job has made to one file system, kept in a folder that its guards share:
//
//   upper/PATH                 what the job made or changed, under the name that the job knows it by
//   upper/FOLDER/MARKS/        its time is that of the last change to a real folder's entries
//   upper/FOLDER/MARKS/NAME    a symlink: the real file behind FOLDER/NAME is another one, or there is none
//   upper/FOLDER/MARKS/MARKS   a folder that carries the changed mode and times of a real folder
//   moves/0, moves/1...        symlinks that list the renamed folders in order
//   forwards/HASH              a symlink: how many moves there were when a real file was renamed, and to what
//   twins/IDENTITY             the copy of a real file that has several names
//   work/                      unfinished copies and removed folders
//
// Each step is a system call that is atomic on NFS and Lustre too. There is no lock, since a guard may be
// killed at any moment. Marks lie apart from the entries, so that the kernel itself decides which of two
// ranks creates a name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "instrument/guard/system.h"

namespace perfcast::guard {

inline constexpr std::string_view marks_name = ".perfcast-marks";
inline constexpr std::string_view removed_mark = "removed";

std::string mark_path(const std::string& upper);
std::string stand_in_path(const std::string& upper_folder);

// Whatever changes the layer throws Errno.
class UpperLayer {
 public:
  // The root is made with the first change. Its parent must exist.
  explicit UpperLayer(std::string root) : root_(std::move(root)), upper_root_(join(root_, "upper")) {}

  const std::string& root() const { return root_; }
  const std::string& upper_root() const { return upper_root_; }

  // A folder in the layer, with its parents.
  void make_folders(const std::string& folder) const;
  std::string work_path(const std::string& name) const;
  // One that no other guard is given.
  std::string unique_work_path() const;
  std::string twin_path(const struct stat& real) const;

  // `target` is a real path or removed_mark. Returns false if the mark said so already, as it does to the
  // second of two ranks.
  bool set_mark(const std::string& upper, std::string_view target) const;

  void record_file_move(const std::string& real, const std::string& name) const;
  void record_folder_move(const std::string& from, const std::string& to) const;
  bool has_moved_folders() const { return !moves().empty(); }
  // What the job calls a real file now.
  std::string name_of_real(const std::string& real) const;

 private:
  struct Move {
    std::string from;
    std::string to;
  };

  const std::vector<Move>& moves() const;
  std::string move_path(size_t index) const { return root_ + "/moves/" + std::to_string(index); }
  std::string forward_path(const std::string& real) const { return root_ + "/forwards/" + hash_of(real); }
  bool set_symlink(const std::string& link, const std::string& target) const;

  std::string root_;
  std::string upper_root_;
  mutable std::vector<Move> moves_;  // those read so far
};

}  // namespace perfcast::guard
