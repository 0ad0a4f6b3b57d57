#include "collector/store/run_folder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "collector/command/secrets.h"
#include "collector/store/folder.h"
#include "collector/store/owner.h"
#include "collector/store/paths.h"

namespace perfcast::collector {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepTime, number, app, seconds, runs)

namespace {

namespace fs = std::filesystem;

constexpr int run_file_version = 1;
constexpr const char* run_file = "run.json";
constexpr const char* reached_file = "reached";
// Long, because a scheduler may suspend a job for hours.
constexpr std::chrono::hours longest_silence{48};
// Of a job that was asked to end, whose heartbeat then comes each second.
constexpr std::chrono::seconds longest_last_silence{60};
// Spare bytes in the first run.json, so that the last fits in its place on a disk that has filled up.
constexpr size_t reserved_bytes = 512;

nlohmann::json encode_outlook(const Outlook& outlook) {
  const auto known = [](std::optional<double> number) {
    return number ? nlohmann::json(*number) : nlohmann::json();
  };
  return {{"timeout", known(outlook.timeout_seconds)},
          {"total", known(outlook.steps.total)},
          {"step_call", outlook.steps.call},
          {"calls_per_step", outlook.steps.calls_per_step},
          {"slurm_job", outlook.slurm_job},
          {"slurm_cluster", outlook.slurm_cluster},
          {"slurm_start", known(outlook.slurm_start)},
          {"slurm_end", known(outlook.slurm_end)},
          {"job_key", outlook.job_key}};
}

// Every field may be absent.
std::optional<Outlook> decode_outlook(const nlohmann::json& json) {
  if (!json.is_object()) return std::nullopt;
  const auto number = [&](const char* name) {
    return json.value(name, nlohmann::json()).is_null() ? std::nullopt
                                                        : std::optional(json.at(name).get<double>());
  };
  return Outlook{number("timeout"),
                 {number("total"), json.value("step_call", ""), json.value("calls_per_step", 1.0)},
                 json.value("slurm_job", ""),
                 json.value("slurm_cluster", ""),
                 number("slurm_start"),
                 number("slurm_end"),
                 json.value("job_key", "")};
}

std::string encode(const RunFile& file) {
  base::Run run = file.run;
  mask_secrets(run);
  return base::json_text({{"version", run_file_version},
                          {"owner", this_owner()},
                          {"id", run.id},
                          {"app", run.app},
                          {"machine", run.machine},
                          {"status", base::name_of(run.status)},
                          {"seconds", run.seconds.value_or(0)},
                          {"started", run.started},
                          {"params", run.params},
                          {"command", run.command},
                          {"usage", file.usage},
                          {"steps", file.steps},
                          {"outlook", file.outlook ? encode_outlook(*file.outlook) : nlohmann::json()}});
}

void make_folder(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw base::Error(fmt::format("cannot make {}: {}", folder.string(), failure.message()));
}

// The job's time so far, and whether it has been asked to end.
std::pair<double, bool> read_reached(const fs::path& folder) {
  std::pair reached(0.0, false);
  std::ifstream(folder / reached_file) >> reached.first >> reached.second;
  return reached;
}

void stamp(const fs::path& folder) {
  std::error_code ignored;
  fs::last_write_time(folder / run_file, fs::file_time_type::clock::now(), ignored);
}

bool is_abandoned(const fs::path& folder) {
  std::ifstream file(folder / run_file);
  const auto json = nlohmann::json::parse(file, nullptr, false);
  if (!json.is_object() || !json.contains("owner") || !json["owner"].is_string()) return false;
  const Presence owner = presence_of(json["owner"]);
  std::error_code unknown;
  const auto touched = fs::last_write_time(folder / run_file, unknown);
  if (owner != Presence::on_another_node || unknown) return owner == Presence::gone;
  const auto silence = fs::file_time_type::clock::now() - touched;
  return silence > longest_silence || (silence > longest_last_silence && read_reached(folder).second);
}

}  // namespace

fs::path open_run_folder(const fs::path& store, const base::Run& run, const Outlook& outlook) {
  fs::path folder = fs::absolute(store).lexically_normal() / store_paths::running / run.id;
  std::ignore = make_store(store);  // make_folder() names any failure.
  make_folder(store / store_paths::incoming);
  make_folder(folder);
  RunFile file{.run = run, .outlook = outlook};
  file.run.status = base::Status::killed;
  try {
    base::write_file(folder / run_file, encode(file) + std::string(reserved_bytes, ' '));
  } catch (const base::Error&) {
    std::error_code ignored;
    fs::remove(folder, ignored);
    throw;
  }
  stamp(folder);  // Writing has stamped it by the file server's clock.
  return folder;
}

void keep_alive(const fs::path& folder, double seconds, bool asked_to_end) {
  // One write of a fixed width, so that a kill leaves the old line or the new one.
  const std::string line = fmt::format("{:15.3f} {:d}\n", seconds, asked_to_end);
  const base::Descriptor file(open((folder / reached_file).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  std::ignore = write(file.get(), line.data(), line.size());
  stamp(folder);
}

double seconds_reached(const fs::path& folder) { return read_reached(folder).first; }

// From another node, the last heartbeat then tells the job's age to a twentieth, whatever the two clocks say.
double next_heartbeat_in(double elapsed) { return std::clamp(elapsed / 20, 1.0, 60.0); }

std::optional<double> last_heartbeat(const fs::path& folder) {
  std::error_code absent;
  const auto touched = fs::last_write_time(folder / run_file, absent);
  if (absent) return std::nullopt;
  return std::chrono::duration<double>(std::chrono::file_clock::to_sys(touched).time_since_epoch()).count();
}

void publish(const fs::path& folder, const RunFile& file) {
  const fs::path incoming = folder.parent_path().parent_path() / store_paths::incoming;
  // The job may have cleaned up its working folder, store and all.
  std::ignore = make_store(incoming.parent_path());
  make_folder(folder);
  make_folder(incoming);
  std::string text = encode(file);
  std::error_code failure;
  try {
    base::write_file(folder / run_file, text);
  } catch (const base::Error&) {
    const auto room = fs::file_size(folder / run_file, failure);
    if (failure || room < text.size()) throw;
    text.resize(room, ' ');
    if (!(std::ofstream(folder / run_file, std::ios::in) << text << std::flush)) throw;
  }
  fs::rename(folder, incoming / folder.filename(), failure);
  if (failure) throw base::Error(fmt::format("cannot publish {}: {}", folder.string(), failure.message()));
}

std::vector<fs::path> folders_to_take_in(const fs::path& store) {
  std::vector<fs::path> folders;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(store / store_paths::running, absent)) {
    // Its owner may have published it and exited since it was listed.
    if (is_abandoned(entry.path()) && fs::exists(entry.path(), absent)) folders.push_back(entry.path());
  }
  for (const auto& entry : fs::directory_iterator(store / store_paths::incoming, absent))
    folders.push_back(entry.path());
  return folders;
}

std::optional<base::Run> read_ended_run(const fs::path& folder) {
  try {
    const base::Run run = read_run_file(folder).run;
    return run.seconds > 0.0 ? std::optional(run) : std::nullopt;
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

RunFile read_run_file(const fs::path& folder) {
  const fs::path path = folder / run_file;
  try {
    const auto json = nlohmann::json::parse(base::read_file(path));
    if (const int version = json.at("version"); version > run_file_version) {
      throw base::Error(fmt::format("{} has format {}, and this Perfcast reads up to {}", path.string(),
                                    version, run_file_version));
    }
    RunFile file{{json.at("id"), json.at("app"), json.at("machine"),
                  base::status_named(json.at("status").get<std::string>()), json.at("seconds").get<double>(),
                  json.at("started"), json.at("params"), json.at("command")},
                 json.at("usage"),
                 decode_outlook(json.value("outlook", nlohmann::json())),
                 json.value("owner", ""),
                 json.value("steps", std::vector<StepTime>())};
    mask_secrets(file.run);  // Older versions stored them.
    return file;
  } catch (const nlohmann::json::exception&) {
    throw base::Error(fmt::format("{} is damaged", path.string()));
  }
}

}  // namespace perfcast::collector
