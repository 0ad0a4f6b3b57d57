// The layout of the scratch folder, which is all the state that the job's processes share.
//
//   upper/PATH                 what the job made or changed, under the name that the job knows it by
//   upper/FOLDER/MARKS/NAME    a symlink: the real file behind FOLDER/NAME is another one, or there is none
//   upper/FOLDER/MARKS/MARKS   a folder that carries the changed mode and times of a real folder
//   moves/0, moves/1...        symlinks that list the renamed folders in order
//   forwards/PATH              a symlink: how many moves there were when a real file was renamed, and to what
//   work/                      unfinished copies and removed folders
//
// Each step is a system call that is atomic on NFS and Lustre too. There is no lock, since a rank may be
// killed at any moment or come back in through a signal handler. Marks lie apart from the entries, so that
// the kernel itself decides which of two ranks creates a name.
#pragma once

#include "instrument/runtime/overlay/path.h"

namespace perfcast::overlay {

inline constexpr std::string_view marks_name = ".perfcast-marks";
inline constexpr const char* removed_mark = "removed";

// False until some process of the job changes something.
bool anything_changed();

// Makes a folder inside the scratch folder, with its parents.
int make_scratch_folders(std::string_view folder);

// A name in work/ that no other thread of any node is given.
int unique_work_path(Path& path);

Path mark_path(const Path& upper);
Path stand_in_path(const Path& upper_folder);

// `target` is a real path or removed_mark. Of two ranks that set the same mark, the second gets EEXIST.
int set_mark(const Path& upper, const char* target);

int record_file_move(std::string_view real, std::string_view to);
bool any_folder_moved();
int record_folder_move(std::string_view from, std::string_view to);

// Turns a path that the kernel reports, such as the working folder, into the job's name for it.
// Returns whether the two differ.
bool to_job_name(Path& path);

}  // namespace perfcast::overlay
