// The feed: reads Slurm's queue, predicts its jobs and, when it applies, sets and clears their TimeMin.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "base/descriptor.h"
#include "scheduler/feed/adviser.h"
#include "scheduler/feed/journal.h"

namespace perfcast::scheduler {

// In the state's folder: what a feed that applies has learnt.
inline constexpr const char* feed_model_file = "jobs.model";

struct FeedOptions {
  bool apply = false;  // without it, nothing is changed or written
  Pilot pilot;
  std::filesystem::path state;  // the folder with the journal and what the model has learnt
  std::optional<std::filesystem::path> model;
  bool takes_users_predictions = false;
  Seconds interval = 0;  // between cycles
};

struct Cycle {
  Controller controller;
  std::vector<LimitAdvice> jobs;  // the pilot's pending and running ones, as they were before any change
  size_t jobs_learnt = 0;
};

class Feed {
 public:
  using Announce = std::function<void(const LimitChange&)>;

  // Throws Error if it is to apply and another feed does so from the same state.
  Feed(FeedOptions options, base::Warn warn, Announce announce);

  // Gets the model. If it is to apply and may not, it clears what an earlier feed left and throws Error.
  void start();
  // Under a controller's refusal it sets nothing, and clears its own. Throws Error.
  Cycle cycle();
  // Clears the TimeMin that it has given to pending jobs, and checks that they are gone. Throws Error.
  void withdraw();
  // Warns if it cannot.
  void save_model();

 private:
  Controller identify_controller();
  void apply(const std::vector<LimitAdvice>& jobs, Seconds now);
  void make(const std::vector<LimitChange>& changes);
  void warn_of_cut_limits(const std::vector<LimitAdvice>& jobs);

  FeedOptions options_;
  base::Warn warn_;
  Announce announce_;
  base::Descriptor lock_;
  FeedJournal journal_;
  bool is_bound_ = false;  // the journal is known to be this cluster's
  std::optional<Adviser> adviser_;
  Seconds model_saved_ = 0;
  std::set<std::string> warned_of_;
};

}  // namespace perfcast::scheduler
