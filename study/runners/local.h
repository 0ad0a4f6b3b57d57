// Runs trials on this node, each in a process of its own (`perfcast trial`), so that it has its own children,
// peak memory, cores and GPUs.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/held_signals.h"
#include "study/journal/journal.h"

namespace perfcast::study {

class LocalRunner : public Runner {
 public:
  // The slots share out the cores and GPUs that this process may use.
  LocalRunner(const Journal& journal, size_t slots, const base::Warn& warn);
  // Stops the trials that still run.
  ~LocalRunner() override;
  LocalRunner(const LocalRunner&) = delete;
  LocalRunner& operator=(const LocalRunner&) = delete;

  Past resume() override { return journal_.past(); }
  size_t slots() const override { return slots_; }
  bool is_noisy() const override { return true; }
  void start(const Order& order) override;
  Outcome next() override;

 private:
  struct Worker {
    pid_t process = 0;
    Order order;
  };

  Outcome outcome_of(const Worker& worker, int wait_status) const;
  void stop_workers();

  const Journal& journal_;
  size_t slots_;
  std::vector<int> cores_;
  std::vector<std::string> gpus_;
  std::map<size_t, Worker> workers_;  // by slot
  size_t slots_used_ = 0;
  // While any trial runs, so that the driver can end its trials before a signal ends it.
  std::optional<base::HeldSignals> signals_;
};

}  // namespace perfcast::study
