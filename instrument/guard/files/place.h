// Resolves a path as the kernel would, but through two levels: a layer above the real files.
#pragma once

#include <string>

#include "instrument/guard/files/view.h"

namespace perfcast::guard {

// What to do when the path's last name is a symlink.
enum class Last {
  follow,
  keep,    // as lstat does: followed only before a trailing slash
  entry,   // as rename does: never followed
  create,  // as O_CREAT does: followed unless before a trailing slash
};

enum class Purpose {
  read,  // may stop early, where it is clear that the kernel finds the right file
  change,
};

// A path in a system call.
struct PathArgument {
  pid_t process;
  pid_t thread;
  int folder;  // a descriptor, or AT_FDCWD
  std::string path;
};

struct ResolvedPath {
  std::string name;       // the canonical path, as the job sees it
  std::string lower;      // the real file behind the name
  mode_t upper_type = 0;  // S_IFMT bits; 0 where the level has no such file
  mode_t lower_type = 0;
  bool has_marks = false;
  const Mount* mount = nullptr;
  int error = 0;               // a missing last name is no error
  bool is_left_alone = false;  // changes to `lower` are harmless
  bool is_diverted = false;    // the kernel would take the given path to something else
  bool trailing_slash = false;
  int trailing_dots = 0;  // 1 or 2 when the last name was "." or ".."

  const UpperLayer& layer() const { return *mount->layer; }
  bool is_kernels() const { return mount->kind == Mount::Kind::kernel; }
  mode_t type() const { return upper_type ? upper_type : lower_type; }
  // Where it is, or would be, in the layer.
  std::string upper() const { return name == "/" ? layer().upper_root() : layer().upper_root() + name; }
  // The file whose content and attributes the job sees.
  std::string shown() const;
};

ResolvedPath locate(const View& view, const PathArgument& argument, Last last,
                    Purpose purpose = Purpose::change);
// Takes a canonical name.
ResolvedPath locate(const View& view, const std::string& name);

// The place of an open file, or with AT_FDCWD of the working folder. ENOENT where it has lost its name.
ResolvedPath locate_open(const View& view, pid_t thread, int descriptor);

}  // namespace perfcast::guard
