// Runs each trial as a batch job of Slurm's. The jobs outlive the driver, and the next one takes them over.
#pragma once

#include <chrono>
#include <map>

#include "slurm/queue.h"
#include "slurm/sbatch_options.h"
#include "study/journal/journal.h"
#include "study/journal/ticket.h"

namespace perfcast::study {

// What stands for the machine in the journal's key. The driver may run on any login node, and the options
// choose the hardware. Throws Error and Interrupted.
std::string slurm_place(const slurm::SbatchOptions& options, const std::optional<std::string>& machine,
                        const base::Warn& warn);

class SlurmRunner : public Runner {
 public:
  // Without `machine`, a run takes the default name of the node that it ran on.
  SlurmRunner(const Journal& journal, slurm::SbatchOptions options, size_t slots,
              std::optional<std::string> machine, const base::Warn& warn);
  // Names the jobs that go on.
  ~SlurmRunner() override;
  SlurmRunner(const SlurmRunner&) = delete;
  SlurmRunner& operator=(const SlurmRunner&) = delete;

  Past resume() override;
  size_t slots() const override { return slots_; }
  bool is_noisy() const override { return true; }
  void start(const Order& order) override;
  Outcome next() override;

 private:
  using Clock = std::chrono::steady_clock;
  struct Submitted {
    Order order;
    size_t slot = 0;
    Ticket ticket;
    std::string id;  // only to show; a job is found by its name
    int submissions = 1;
    bool has_outcome = false;
    std::optional<Clock::time_point> completed;
  };

  bool adopt(const Order& order, const std::vector<slurm::BatchJob>& jobs);
  bool has_more_time(const Outcome& outcome) const;
  bool may_be_allowed_now(const Order& order) const;
  bool has_own_options(const Order& order) const;
  void cancel_strays();
  Ticket new_ticket(size_t number) const;
  std::optional<Outcome> submit(Submitted& trial);
  std::optional<Outcome> settle(Submitted& trial, const std::vector<slurm::BatchJob>& jobs);
  void finish(Outcome outcome);
  void collect();
  bool has_new_outcome();

  const Journal& journal_;
  slurm::SbatchOptions options_;
  size_t slots_;
  std::optional<std::string> machine_;
  base::Warn warn_;
  slurm::BatchQueue queue_;
  std::string name_prefix_;                // of this study's jobs, and no other's
  std::map<size_t, Submitted> submitted_;  // by the order's number
  std::vector<Outcome> ready_;
  std::set<size_t> cleared_slots_;
  std::set<std::string> machines_;
};

}  // namespace perfcast::study
