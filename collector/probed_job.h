// A job that will be stopped part-way: its writes go to a scratch folder, and its output to a file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "collector/job.h"
#include "collector/traces.h"

namespace perfcast::collector {

class ProbedJob {
 public:
  // The scratch folder is made in the store, which all ranks can reach. Throws Error.
  ProbedJob(const std::vector<std::string>& command, const std::filesystem::path& store, bool in_place,
            const std::optional<ProgressPattern>& progress = std::nullopt);
  ~ProbedJob();
  ProbedJob(const ProbedJob&) = delete;
  ProbedJob& operator=(const ProbedJob&) = delete;

  Job& job() { return *job_; }
  Timeline timeline() const;
  // The end of what the job has printed.
  std::string output() const;

  // Throws Error when the job tried to start a program whose writes could not be kept from the user's files.
  void check_refusal() const;

  void stop();

 private:
  // Removes the folder, and the store too if it was made only for this.
  struct Scratch {
    std::filesystem::path folder;
    std::filesystem::path made_store;
    ~Scratch();
  };

  Scratch scratch_;
  std::optional<Job> job_;
};

}  // namespace perfcast::collector
