// Where a trial builds and runs, and what has been built there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "study/journal/journal.h"

namespace perfcast::study {

class Workspace {
 public:
  // Makes the trial's own folder and, for a build in a shared slot, that slot's copy of the study's folder.
  // Throws Error.
  Workspace(const Assignment& assignment, const std::filesystem::path& trial_folder);
  // Masks the secrets in what the trial has printed.
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  // Where the commands run.
  const std::filesystem::path& folder() const { return folder_; }
  const std::filesystem::path& trial_files() const { return trial_files_; }

  // If the slot's latest build was this trial's too, brings what it left into this trial's folder, and
  // returns how it failed, or "" if it did not.
  std::optional<std::string> reuse_build(const std::filesystem::path& output) const;
  // The slot holds no build from the first call to the second.
  void begin_build() const;
  void end_build(const std::filesystem::path& output, const std::string& failure);

 private:
  std::filesystem::path folder_;
  std::filesystem::path trial_files_;
  std::filesystem::path built_;
  std::string build_key_;
  std::vector<std::string> secrets_;
  ChangeWatch watch_;
};

}  // namespace perfcast::study
