// The feed as a service: cycles until a signal comes, and then clears what it has set.
#pragma once

#include <functional>

#include "base/error.h"
#include "scheduler/feed/feed.h"

namespace perfcast::scheduler {

enum class Cycles { none, one, until_stopped };  // With none, it only clears what a killed feed has left.

struct ServiceOptions {
  FeedOptions feed;
  Cycles cycles = Cycles::until_stopped;
  double pause_seconds = 0;
};

// `show` gets each cycle, but for those of a feed that goes on applying. Throws Error.
void serve(const ServiceOptions& options, const base::Warn& warn, const Feed::Announce& announce,
           const std::function<void(const Cycle&)>& show);

}  // namespace perfcast::scheduler
