#include "slurm/commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <random>
#include <sstream>
#include <thread>

#include "base/capture.h"
#include "base/exit_status.h"
#include "base/text.h"

namespace perfcast::slurm {
namespace {

// Above the two minutes for which sbatch itself retries a busy controller.
constexpr double timeout_seconds = 300;

// A rate limit's bucket is refilled each second, by default.
constexpr std::chrono::seconds pause_before_asking_again{3};
constexpr int most_askings = 3;

// From Slurm's src/common/slurm_errno.c, and the system's words for a socket's faults.
constexpr std::array passing_faults{"Unable to contact slurm controller",
                                    "Rate limit exceeded",
                                    "Socket timed out",
                                    "Zero Bytes were transmitted",
                                    "Communication connection failure",
                                    "Communication shutdown failure",
                                    "Message send failure",
                                    "Message receive failure",
                                    "Connection refused",
                                    "Connection reset",
                                    "Connection timed out",
                                    "Connection rejected by handler",
                                    "Connection forced closed",
                                    "connection abort",
                                    "delayed socket error",
                                    "Broken pipe",
                                    "No route to host",
                                    "Network is unreachable",
                                    "Transport endpoint",
                                    "Unable to connect to database",
                                    "standby mode",
                                    "temporarily",
                                    "Unexpected missing socket"};

// Given clusters, squeue and sinfo may put "CLUSTER: name" and empty lines before each one's rows, whatever
// --noheader says. Returns where the next row starts.
size_t after_cluster_headings(const std::string& text, size_t at) {
  while (at < text.size() && (text[at] == '\n' || std::string_view(text).substr(at).starts_with("CLUSTER: ")))
    at = std::min(text.find('\n', at), text.size() - 1) + 1;
  return at;
}

std::vector<std::string> hidden_variables() {
  std::vector<std::string> hidden = {"SQUEUE_", "SINFO_", "SACCT_", "SCANCEL_", "SCONTROL_"};
  // Inside a job these describe that job, and would mislead the srun of one submitted from it.
  if (std::getenv("SLURM_JOB_ID")) {
    hidden.insert(hidden.end(), {"SLURM_CPU", "SLURM_MEM_", "SLURM_GPU", "SLURM_NTASKS", "SLURM_NPROCS=",
                                 "SLURM_STEP", "SLURM_TRES_", "SLURM_ARRAY_", "SLURM_DISTRIBUTION="});
  }
  return hidden;
}

std::string on_one_line(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  for (size_t at = 0; (at = text.find('\n', at)) != std::string::npos;) text.replace(at, 1, "; ");
  return text;
}

}  // namespace

std::string call_slurm(const std::vector<std::string>& words, std::string_view input,
                       const std::vector<std::string>& hidden) {
  const std::string& program = words.front();
  if (!base::find_program(program))
    throw base::Error(program + " is not on the PATH", "run this on a node that has Slurm's commands");
  base::Command command{.words = words, .hidden = hidden_variables()};
  for (const std::string& name : hidden) command.hidden.push_back(name + "=");
  // What sbatch is given reaches the job.
  if (program != "sbatch") command.environment = {{"SLURM_TIME_FORMAT", "%s"}, {"SLURM_BITSTR_LEN", "0"}};
  base::Captured captured = base::capture(command, timeout_seconds, input);
  if (captured.status == 0) return std::move(captured.out.erase(0, after_cluster_headings(captured.out, 0)));
  if (captured.status > base::signal_status_base)
    throw SlurmUnreachable(program + (captured.timed_out ? " did not answer" : " was interrupted"));
  std::string message = on_one_line(captured.err.empty() ? captured.out : captured.err);
  if (!message.starts_with(program)) message = fmt::format("{} failed: {}", program, message);
  const auto is_said = [&](const char* fault) { return message.find(fault) != std::string::npos; };
  if (std::ranges::any_of(passing_faults, is_said)) throw SlurmUnreachable(message);
  throw SlurmRefusal(message);
}

void again_while_unreachable(const std::function<void()>& call) {
  for (int asking = 1;; ++asking) {
    try {
      return call();
    } catch (const SlurmUnreachable&) {
      if (asking == most_askings) throw;
      std::this_thread::sleep_for(pause_before_asking_again);
    }
  }
}

std::string call_slurm_again(const std::vector<std::string>& words) {
  std::string answer;
  again_while_unreachable([&] { answer = call_slurm(words); });
  return answer;
}

std::vector<std::string> on_clusters(std::vector<std::string> words, const std::string& clusters) {
  if (!clusters.empty()) words.insert(words.begin() + 1, "--clusters=" + clusters);
  return words;
}

std::vector<std::string> each_cluster(const std::string& clusters) {
  if (clusters.empty()) return {""};
  if (base::in_lower_case(clusters) != "all") return base::split(clusters, ',');
  return base::split(
      call_slurm_again({"sacctmgr", "--noheader", "--parsable2", "list", "clusters", "format=Cluster"}),
      '\n');
}

Configuration parse_configuration(const std::string& text) {
  Configuration settings;
  for (const std::string& line : base::split(text, '\n')) {
    std::string key;
    std::string equals;
    std::string value;
    std::istringstream words(line);
    if (words >> key >> equals >> std::ws && equals == "=" && std::getline(words, value) && value != "(null)")
      settings.try_emplace(key, value);
  }
  return settings;
}

Configuration read_configuration(const std::string& cluster) {
  return parse_configuration(call_slurm_again(on_clusters({"scontrol", "show", "config"}, cluster)));
}

std::string field_of(const std::string& line, const std::string& key) {
  const size_t at = (" " + line).find(" " + key + "=");
  if (at == std::string::npos) return {};
  const size_t first = at + key.size() + 1;
  const std::string value = line.substr(first, line.find(' ', first) - first);
  return value == "(null)" ? "" : value;
}

std::vector<std::vector<std::string>> list_slurm_jobs(const std::vector<std::string>& fields,
                                                      const std::vector<std::string>& options) {
  // Slurm escapes nothing, and a name may hold any separator and line breaks, so each call draws its own.
  std::random_device random;
  const std::string mark = fmt::format("~{:08x}{:08x}~", random(), random());
  std::vector<std::string> words = {"squeue",  "--noheader",  "--all",
                                    "--local", "--noconvert", "--states=all"};
  words.push_back(fmt::format("--Format={}:0{}", fmt::join(fields, ":0" + mark + ","), mark));
  words.insert(words.end(), options.begin(), options.end());
  const std::string text = call_slurm(words);

  std::vector<std::vector<std::string>> rows;
  for (size_t at = 0; at < text.size(); at = after_cluster_headings(text, at + 1)) {
    std::vector<std::string>& row = rows.emplace_back();
    for (size_t end = 0; row.size() < fields.size() && (end = text.find(mark, at)) != std::string::npos;) {
      if (row.emplace_back(text, at, end - at) == "(null)") row.back().clear();
      at = end + mark.size();
    }
    if (row.size() < fields.size() || text[at] != '\n')
      throw base::Error("squeue did not print the fields that it was asked for", "use Slurm 22.05 or later");
  }
  return rows;
}

bool is_final_slurm_state(std::string_view state) {
  constexpr std::array states{"COMPLETED", "FAILED",    "CANCELLED", "TIMEOUT",      "NODE_FAIL",
                              "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY"};
  return std::ranges::find(states, state) != states.end();
}

}  // namespace perfcast::slurm
