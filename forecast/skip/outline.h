// What a program does after one of its loops, from the outline that the pass has left in it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/profile/traces.h"
#include "forecast/progress/phases.h"

namespace perfcast::forecast {

struct SkippableLoop {
  uint64_t key = 0;
  uint32_t traits = 0;
  Followed place;

  bool has(uint32_t any_trait) const { return (traits & any_trait) != 0; }
};

// A later loop that may take as long: a nest as deep, or three deep, or a loop over steps rather than data.
struct Follower {
  std::vector<const SkippableLoop*> loops;  // its own first, then those inside it
  bool is_certain = false;                  // no condition guards it

  const Followed& place() const { return loops.front()->place; }
};

struct Sequel {
  std::vector<Follower> followers;  // in order
  // A loop around it may end by a test, and the pass has left no check in it, as when it is unrolled.
  bool is_in_unseen_loop = false;
};

class Outline {
 public:
  explicit Outline(std::string_view text);

  const SkippableLoop* find(uint64_t key) const;
  const SkippableLoop* find(const Followed& place) const;

  // Where several calls lead to the loop, the functions that the process has been in and the loop's
  // entries so far tell which it may be in now. None for a loop that the outline lacks.
  std::optional<Sequel> following(const Followed& loop, double entries, const trace::Trace& process) const;

 private:
  struct Statement {
    bool is_loop = false;
    size_t depth = 0;
    bool is_certain = false;
    size_t excluded = 0;
    uint64_t subject = 0;
    bool is_open = false;
  };
  struct Routine {
    std::string file;
    uint64_t line = 0;
    std::vector<Statement> statements;
  };
  struct Point {
    const Routine* routine = nullptr;
    size_t index = 0;
  };
  class Walk;

  std::map<uint64_t, Routine> routines_;
  std::map<uint64_t, SkippableLoop> loops_;
  std::map<std::pair<std::string, uint64_t>, const SkippableLoop*> loops_by_place_;
};

// Reads each program's outline once.
class Outlines {
 public:
  // Empty for a program without one. A forked process has that of its parent.
  const Outline& of(const trace::Trace& process);

 private:
  std::map<std::map<std::string, uint64_t>, std::map<size_t, Outline>> known_;  // by sources and size
};

}  // namespace perfcast::forecast
