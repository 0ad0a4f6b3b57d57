#include "collector/command/naming.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/text.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// In lower case, from the first line of the form "KEY : value" or "KEY=value".
std::string setting_in(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    line = base::in_lower_case(line);
    const size_t mark = line.find_first_not_of(" \t", key.size());
    if (line.starts_with(key) && mark != std::string::npos && (line[mark] == ':' || line[mark] == '=')) {
      return line.substr(mark + 1, line.find_first_of("#@", mark) - mark - 1);
    }
  }
  return {};
}

std::string cluster_name() {
  if (const char* name = std::getenv("SLURM_CLUSTER_NAME")) return base::in_lower_case(name);
  const char* configuration = std::getenv("SLURM_CONF");
  return setting_in(configuration ? configuration : "/etc/slurm/slurm.conf", "clustername");
}

std::string gpu_name() {
  std::error_code absent;
  for (const auto& gpu : fs::directory_iterator("/proc/driver/nvidia/gpus", absent)) {
    return setting_in(gpu.path() / "information", "model");
  }
  return {};
}

}  // namespace

std::string default_machine() {
  std::string cpu = setting_in("/proc/cpuinfo", "model name");
  if (cpu.empty()) cpu = "cpu" + setting_in("/proc/cpuinfo", "cpu part");  // Arm has no model name.
  return machine_name(cluster_name() + " " + cpu + " " + gpu_name());
}

std::string machine_name(const std::string& description) {
  std::string name;
  std::string word;
  for (const char c : base::in_lower_case(description) + " ") {
    if (std::isalnum(static_cast<unsigned char>(c))) {
      word += c;
      continue;
    }
    if (!word.empty() && word != "r" && word != "tm" && word != "processor")
      name += (name.empty() ? "" : "-") + word;
    word.clear();
  }
  return name;
}

}  // namespace perfcast::collector
