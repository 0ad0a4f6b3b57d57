#include "collector/probed_job.h"

#include <fmt/core.h>

#include <fstream>

#include "base/files.h"
#include "collector/job_environment.h"
#include "collector/owner.h"
#include "instrument/trace/environment.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view scratch_prefix = "probe.";
constexpr std::streamoff shown_output_bytes = 64 << 10;
// What the job would save on SIGTERM is thrown away, so it gets time only to release what it holds.
constexpr double grace_seconds = 0.2;

// The job may have made folders that even their owner cannot write to.
void remove_scratch(const fs::path& folder) {
  std::error_code failure;
  fs::remove_all(folder, failure);
  if (!failure) return;
  for (fs::recursive_directory_iterator entry(folder, failure), end; entry != end; entry.increment(failure)) {
    if (fs::is_directory(entry->symlink_status(failure)))
      fs::permissions(entry->path(), fs::perms::owner_all, failure);
  }
  fs::remove_all(folder, failure);
}

void remove_scratch_of_killed_probes(const fs::path& store) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(store, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(scratch_prefix) &&
        presence_of(name.substr(scratch_prefix.size())) == Presence::gone) {
      remove_scratch(entry.path());
    }
  }
}

}  // namespace

ProbedJob::Scratch::~Scratch() {
  remove_scratch(folder);
  std::error_code not_empty;
  fs::remove(made_store, not_empty);
}

ProbedJob::ProbedJob(const std::vector<std::string>& command, const fs::path& store, bool in_place,
                     const std::optional<ProgressPattern>& progress) {
  if (!base::find_program(command.front()))
    throw base::BadInput(fmt::format("cannot start {}: no such program", command.front()));
  std::error_code failure;
  if (fs::create_directories(store, failure)) scratch_.made_store = store;
  remove_scratch_of_killed_probes(store);
  const fs::path folder = scratch_.folder =
      fs::weakly_canonical(fs::absolute(store)) / (std::string(scratch_prefix) + this_owner());
  fs::create_directories(folder / "traces", failure);
  if (!failure) fs::create_directory(folder / "files", failure);
  if (failure) {
    throw base::Error(
        fmt::format("cannot make a scratch folder in {}: {}", store.string(), failure.message()),
        "name a folder that all ranks can write to with --store");
  }

  std::vector<std::string> libraries = {trace::runtime_library};
  std::map<std::string, std::string> settings = {{trace::folder_variable, folder / "traces"},
                                                 {trace::counters_variable, "none"}};
  if (progress) settings.merge(prompt_output_settings());
  if (!in_place) {
    libraries.emplace_back(trace::overlay_library);
    settings[trace::overlay_variable] = folder / "files";
    // Were it missing, the loader would warn and run the job unprotected.
    if (const fs::path library = base::library_folder() / trace::overlay_library; !fs::exists(library)) {
      throw base::Error(library.string() + " is missing, so the probe cannot protect your files",
                        "install Perfcast again");
    }
  }
  // Through a program that only starts another, so that the overlay checks the first one too. env would
  // take a path with "=" for a variable, and sh drops some of the environment.
  base::Command launch{.words = {"nice", "-n", "0", "--"},
                       .environment = job_environment(folder, libraries, settings),
                       .output = folder / "output",
                       .signal_at_our_death = SIGTERM};
  launch.words.insert(launch.words.end(), command.begin(), command.end());
  launch.environment["OMPI_MCA_odls_base_sigkill_timeout"] =
      "0";  // or mpirun waits a second to end its ranks
  job_.emplace(launch, TapOptions{progress});
}

ProbedJob::~ProbedJob() { stop(); }

void ProbedJob::stop() { job_->stop(grace_seconds); }

Timeline ProbedJob::timeline() const {
  Timeline timeline{job_->started()};
  for (const fs::path& file : sample_trace_files(scratch_.folder / "traces"))
    add_trace(timeline, base::read_file(file));
  return timeline;
}

std::string ProbedJob::output() const {
  std::ifstream file(scratch_.folder / "output", std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg() - shown_output_bytes, 0));
  std::string text(shown_output_bytes, '\0');
  text.resize(file.read(text.data(), shown_output_bytes).gcount());
  return text;
}

void ProbedJob::check_refusal() const {
  std::ifstream file(scratch_.folder / "files" / trace::overlay_refusal_file);
  std::string program;
  std::string reason;
  if (!std::getline(file, program) || !std::getline(file, reason)) return;
  throw base::Error(fmt::format("the probe cannot keep {} from changing your files: {}", program, reason),
                    "if the job may be stopped part-way through its writes, add --in-place");
}

}  // namespace perfcast::collector
