// The files that a command is to write, and the checks that they destroy nothing. All throw BadInput.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace perfcast::cli {

class OutputFiles {
 public:
  // Refuses a file that cannot be written, or that another output names.
  void add(const std::string& flag, const std::string& path);
  // For a name that the user did not choose. It replaces only a file that has `mark` near its start.
  void add_default(const std::string& flag, const std::string& path, const std::string& mark);

  // Refuses an output that is this file, standard output too. `role` is a noun: "log", "table".
  void spare_input(const std::string& role, const std::string& path) const;
  // Refuses an output in this store, or in any other.
  void spare_stores(const std::filesystem::path& store) const;

  bool empty() const { return files_.empty(); }

 private:
  struct File {
    std::string flag;
    std::string path;
  };

  std::vector<File> files_;
};

}  // namespace perfcast::cli
