// A batch job's permission to carry out a trial: a folder in the trial's own, with the job's name. It is made
// before sbatch is called, and removed when the driver has seen the job end. The first job to claim it runs
// the trial, so a job that was sent twice, or that arrives after its driver has given it up, does nothing.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace perfcast::study {

inline constexpr std::string_view ticket_prefix = "perfcast-";

class Ticket {
 public:
  Ticket(const std::filesystem::path& trial, const std::string& name) : path_(trial / name) {}
  static std::optional<Ticket> found_in(const std::filesystem::path& trial);

  std::string name() const { return path_.filename(); }

  // The driver's side.
  void issue() const;
  // False if a job has claimed it already.
  bool withdraw() const;
  void discard() const;
  // The id of the job that has claimed it; else empty.
  std::string holder() const;

  // The job's side. A requeued job claims it again.
  bool claim(const std::string& job_id) const;

 private:
  std::filesystem::path path_;
};

}  // namespace perfcast::study
