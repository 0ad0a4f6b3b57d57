#include "collector/command/naming.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/capture.h"
#include "base/text.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// A controller that is down must not hold up the job.
constexpr double longest_naming_seconds = 5;

// In lower case, from the first line of the form "KEY : value" or "KEY=value".
std::string setting_in(std::istream&& text, std::string_view key) {
  for (std::string line; std::getline(text, line);) {
    line = base::in_lower_case(line);
    const size_t mark = line.find_first_not_of(" \t", key.size());
    if (line.starts_with(key) && mark != std::string::npos && (line[mark] == ':' || line[mark] == '=')) {
      return line.substr(mark + 1, line.find_first_of("#@", mark) - mark - 1);
    }
  }
  return {};
}

// A distribution's commands may be installed without any cluster, and would then search DNS for one.
bool may_have_controller(const fs::path& scontrol) {
  std::error_code absent;
  return !fs::equivalent(scontrol, "/usr/bin/scontrol", absent) || std::getenv("SLURM_CONF_SERVER") ||
         fs::exists("/run/munge/munge.socket.2", absent);
}

std::string controllers_name() try {
  const base::Command command{.words = {"scontrol", "show", "config"}, .hidden = {"SLURM_CLUSTERS="}};
  return setting_in(std::istringstream(base::capture(command, longest_naming_seconds).out), "clustername");
} catch (const base::CannotStart&) {
  return {};
}

// From the places where Slurm's commands look, in their order.
std::string cluster_name() {
  if (const char* name = std::getenv("SLURM_CLUSTER_NAME")) return base::in_lower_case(name);
  const std::string named = base::variable_text("SLURM_CONF");
  // The last is where slurmd and sackd keep a configless site's.
  for (const char* path : {named.c_str(), "/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"}) {
    std::ifstream file(path);
    if (!file) continue;
    const std::string name = setting_in(std::move(file), "clustername");
    return name.empty() ? controllers_name() : name;  // It may be in a file that this one includes.
  }
  const std::optional<fs::path> scontrol = base::find_program("scontrol");
  return scontrol && may_have_controller(*scontrol) ? controllers_name() : "";
}

std::string gpu_name() {
  std::error_code absent;
  for (const auto& gpu : fs::directory_iterator("/proc/driver/nvidia/gpus", absent)) {
    return setting_in(std::ifstream(gpu.path() / "information"), "model");
  }
  return {};
}

}  // namespace

std::string default_machine() {
  std::string cpu = setting_in(std::ifstream("/proc/cpuinfo"), "model name");
  if (cpu.empty())
    cpu = "cpu" + setting_in(std::ifstream("/proc/cpuinfo"), "cpu part");  // Arm has no model name.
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
