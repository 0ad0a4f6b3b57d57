// Which version of its input files a trial ran on, so that a study never resumes on times of other inputs.
//
//   N/inputs.json    the driver's: a fingerprint of each file that the trial may read, before it starts
//   N/changes.json   the trial's: which of those its build, and all of it, changed
//
// A line does not say which of its files it reads and which it writes. One that most builds or most trials
// change is an output; a user's edit in the middle of a study falls into few.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "study/recipe/recipe.h"

namespace perfcast::study {

// The driver's side.
class TrialInputs {
 public:
  TrialInputs(const Recipe& recipe, std::filesystem::path store)
      : recipe_(recipe), store_(std::move(store)) {}

  void note(const std::filesystem::path& trial, const base::Params& params) const;

  struct Trial {
    std::filesystem::path folder;
    base::Params params;
    bool ok = false;
    bool has_notes = true;            // false if an older version ran it
    std::filesystem::path last_file;  // that it wrote in its folder
  };
  // For each trial of which an input has changed since, by its folder, that input.
  std::map<std::filesystem::path, std::string> changed(const std::vector<Trial>& trials) const;

 private:
  // Empty where there is no such file.
  std::string fingerprint(const std::string& name) const;

  const Recipe& recipe_;
  std::filesystem::path store_;
  mutable std::map<std::string, std::string> hashes_;  // by a file's name, size and time
};

// The trial's side. It notes what has changed when it is destroyed.
class ChangeWatch {
 public:
  ChangeWatch(std::filesystem::path trial, std::filesystem::path study_folder);
  ~ChangeWatch();
  ChangeWatch(const ChangeWatch&) = delete;
  ChangeWatch& operator=(const ChangeWatch&) = delete;

  void note_build_end() { by_build_ = changes(); }

 private:
  std::set<std::string> changes() const;

  std::filesystem::path trial_;
  std::filesystem::path study_folder_;
  std::map<std::string, std::string> stamps_;
  std::optional<std::set<std::string>> by_build_;
};

}  // namespace perfcast::study
