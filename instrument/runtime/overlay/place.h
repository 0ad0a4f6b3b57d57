// Resolves a path as the kernel would, but through two layers: the scratch folder above the real files.
#pragma once

#include <sys/types.h>

#include "instrument/runtime/overlay/path.h"

namespace perfcast::overlay {

// What to do when the path's last name is a symlink.
enum class Last {
  follow,
  keep,    // as lstat does: followed only before a trailing slash
  entry,   // as rename does: never followed
  create,  // as O_CREAT does: followed unless before a trailing slash
};

enum class Purpose {
  read,  // may stop early, with only `lower` known, once it is clear that the path is not diverted
  change,
};

struct Place {
  Path upper;             // where it is, or would be, in the scratch folder
  Path lower;             // the real file behind the name
  mode_t upper_type = 0;  // S_IFMT bits; 0 where the layer has no such file
  mode_t lower_type = 0;
  int error = 0;  // a missing last name is no error
  bool left_alone = false;
  bool diverted = false;  // the kernel would take the given path to something else
  bool trailing_slash = false;
  int trailing_dots = 0;  // 1 or 2 when the last name was "." or ".."

  mode_t type() const { return upper_type ? upper_type : lower_type; }
  // The canonical path, as the job sees it.
  std::string_view name() const;
  // The file whose content and attributes the job sees.
  Path shown() const;
};

// The job's name for an open folder or AT_FDCWD. Sets `diverted` if the kernel has another.
int folder_name(int folder, Path& name, bool& diverted);

Place locate(int folder, const char* path, Last last, Purpose purpose = Purpose::change);

}  // namespace perfcast::overlay
