// Checks an installation by using it: compiles a small program and records it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace perfcast::collector {

struct InstallationCheck {
  std::string name;
  bool ok = false;
  std::string detail;
  std::string fix;        // empty when it is ok
  bool required = false;  // without it nothing can be recorded
};

std::vector<InstallationCheck> check_installation(const std::filesystem::path& store);

}  // namespace perfcast::collector
