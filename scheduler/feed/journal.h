// The changes that the feed has made, or was about to make. Only this tells its TimeMin from a user's own.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "scheduler/feed/queue.h"

namespace perfcast::scheduler {

struct LimitChange {
  Seconds time = 0;
  std::string id;
  std::string family;
  std::string user;
  Seconds time_min = 0;  // 0 where it was cleared
  Seconds request = 0;   // the job's limit at that time
};

class FeedJournal {
 public:
  // A missing file is an empty journal. Throws Error for one that is damaged or newer.
  explicit FeedJournal(std::filesystem::path file);

  bool empty() const { return changes_.empty(); }
  // Throws BadInput if the journal holds changes to another cluster's jobs.
  void bind_to(const std::string& cluster);

  // The change that gave the job the TimeMin that it has; null if there is none.
  const LimitChange* origin_of(const QueuedJob& queued) const;

  // They are on the disk when it returns. Throws Error.
  void record(const std::vector<LimitChange>& changes);
  // A job keeps its TimeMin when it is requeued, so a change is kept while the controller has any job with
  // it.
  void forget_all_but(const std::vector<QueuedJob>& queue, Seconds now);

 private:
  using Changes = std::multimap<std::string, LimitChange>;  // by family
  void save(Changes changes);

  std::filesystem::path file_;
  std::string cluster_;
  Changes changes_;
};

}  // namespace perfcast::scheduler
