// A batch job as a log or a scheduler describes it.
#pragma once

#include <cstdint>
#include <string>
#include "slurm/times.h"

namespace perfcast::scheduler {

// A length of time, or a moment counted from 1970 in UTC; in SWF, from the log's start.
using Seconds = int64_t;

constexpr Seconds minute = 60;
constexpr Seconds hour = 60 * minute;
constexpr Seconds day = 24 * hour;
using slurm::no_limit;

enum class EndState : uint8_t { unknown, completed, failed, cancelled, timed_out };

struct Job {
  // Known at submission. Text may be empty.
  std::string id;
  std::string user;
  std::string name;
  std::string partition;
  std::string qos;  // in SWF, the queue
  Seconds submit = 0;
  Seconds request = 0;  // the time limit; above 0
  int64_t procs = 0;    // CPUs; above 0
  int64_t nodes = 0;    // 0 where the log does not say
  int64_t gpus = 0;
  Seconds held = 0;  // after submission, until dependencies and holds let it start

  // Known once it has ended.
  Seconds start = 0;
  Seconds end = 0;
  Seconds run = 0;  // without time suspended; above 0, and cut to the request
  EndState ending = EndState::unknown;

  // Of a job from a log.
  bool wait_logged = true;  // if not, `start` is `submit`
  int64_t procs_given = 0;  // SWF has them apart from those asked for
  size_t line = 0;
};

}  // namespace perfcast::scheduler
