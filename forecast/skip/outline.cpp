#include "forecast/skip/outline.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "instrument/trace/outline_format.h"

namespace perfcast::forecast {
namespace {

constexpr size_t weighty_depth = 3;
constexpr size_t most_ways = 256;
constexpr size_t deepest_calls = 64;
constexpr size_t most_statements_walked = 1'000'000;

}  // namespace

// Goes through calls, and into a function only once on any one way.
class Outline::Walk {
 public:
  Walk(const Outline& outline, const Followed& loop) : outline_(outline), loop_(loop) {}

  // A way is the calls that lead from the program's start to the loop, and then the loop.
  std::vector<std::vector<Point>> likely_ways(double entries, const std::vector<trace::PlaceTime>& places) {
    std::map<const Routine*, size_t> callers;
    for (const auto& [id, routine] : outline_.routines_) {
      for (const Statement& statement : routine.statements)
        callers[callee(statement)] += callee(statement) != &routine;
    }
    for (const auto& [id, routine] : outline_.routines_) {
      if (callers[&routine] == 0) search(routine);
    }
    // A function that is too slight to be timed is unseen on every way through it.
    const auto is_unseen = [&](const Point& point) {
      return std::ranges::none_of(places, [&](const trace::PlaceTime& place) {
        return place.line == point.routine->line && place.file == point.routine->file;
      });
    };
    std::ranges::stable_sort(ways_, {},
                             [&](const auto& way) { return std::ranges::count_if(way, is_unseen); });
    const auto is_sure = [&](const Point& point) {
      const Statement& statement = point.routine->statements[point.index];
      return statement.is_certain || statement.is_loop ||
             (callers[callee(statement)] == 1 && !is_unseen({callee(statement)}));
    };
    std::vector<std::vector<Point>> likely;
    double sure = 0;
    for (const std::vector<Point>& way : ways_) {
      if (sure >= entries ||
          std::ranges::count_if(way, is_unseen) > std::ranges::count_if(ways_.front(), is_unseen))
        break;
      likely.push_back(way);
      sure += std::ranges::all_of(way, is_sure);
    }
    const size_t passed = std::min(static_cast<size_t>(std::max(entries, 1.0)), likely.size());
    return {likely.begin() + static_cast<ptrdiff_t>(passed) - (passed > 0), likely.end()};
  }

  std::vector<Follower> followers(const std::vector<Point>& way) {
    least_depth_ = std::min(depth_of(way.back()), weighty_depth);
    std::vector<Follower> found;
    for (size_t level = way.size(); level-- > 0;) {
      const Point& point = way[level];
      collect(*point.routine, end_of(point) + point.routine->statements[point.index].excluded, true, found);
    }
    return found;
  }

  bool is_in_unseen_loop(const std::vector<Point>& way) const {
    return std::ranges::any_of(way, [&](const Point& point) {
      for (size_t index = 0; index < point.index; ++index) {
        const Statement& around = point.routine->statements[index];
        if (around.is_open && end_of({point.routine, index}) > point.index &&
            !outline_.loops_by_place_.contains({point.routine->file, around.subject}))
          return true;
      }
      return false;
    });
  }

 private:
  // Of the nest at that point, through calls.
  size_t depth_of(const Point& loop) {
    return deepest(*loop.routine, loop.index, end_of(loop)) - loop.routine->statements[loop.index].depth;
  }

  const Routine* callee(const Statement& statement) const {
    const auto found = outline_.routines_.find(statement.subject);
    return statement.is_loop || found == outline_.routines_.end() ? nullptr : &found->second;
  }

  static size_t end_of(const Point& point) {
    const std::vector<Statement>& statements = point.routine->statements;
    size_t end = point.index + 1;
    while (statements[point.index].is_loop && end < statements.size() &&
           statements[end].depth > statements[point.index].depth)
      ++end;
    return end;
  }

  bool may_enter(const Routine* routine) {
    return routine && ++walked_ < most_statements_walked && inside_.size() < deepest_calls &&
           inside_.insert(routine).second;
  }

  void search(const Routine& routine) {
    if (dead_ends_.contains(&routine) || ways_.size() >= most_ways || !may_enter(&routine)) return;
    const size_t known = ways_.size();
    for (size_t index = 0; index < routine.statements.size(); ++index) {
      const Statement& statement = routine.statements[index];
      way_.push_back({&routine, index});
      if (statement.is_loop && statement.subject == loop_.line && routine.file == loop_.file)
        ways_.push_back(way_);
      if (const Routine* next = callee(statement)) search(*next);
      way_.pop_back();
    }
    if (ways_.size() == known) dead_ends_.insert(&routine);
    inside_.erase(&routine);
  }

  size_t deepest(const Routine& routine, size_t from, size_t to) {
    size_t depth = 0;
    for (size_t index = from; index < to; ++index) {
      const Statement& statement = routine.statements[index];
      const Routine* next = callee(statement);
      if (next && !depths_.contains(next) && may_enter(next)) {
        depths_[next] = deepest(*next, 0, next->statements.size());
        inside_.erase(next);
      }
      const auto known = depths_.find(next);
      depth = std::max(depth, statement.depth + (statement.is_loop        ? 1
                                                 : known == depths_.end() ? 0
                                                                          : known->second));
    }
    return depth;
  }

  void gather(const Routine& routine, size_t from, size_t to, std::set<const Routine*>& seen,
              Follower& follower) {
    for (size_t index = from; index < to; ++index) {
      const Statement& statement = routine.statements[index];
      const auto loop = outline_.loops_by_place_.find({routine.file, statement.subject});
      if (statement.is_loop && loop != outline_.loops_by_place_.end()) follower.loops.push_back(loop->second);
      if (const Routine* next = callee(statement); next && seen.insert(next).second)
        gather(*next, 0, next->statements.size(), seen, follower);
    }
  }

  void collect(const Routine& routine, size_t from, bool is_certain, std::vector<Follower>& followers) {
    for (size_t index = from; index < routine.statements.size(); index = end_of({&routine, index})) {
      const Statement& statement = routine.statements[index];
      const bool is_sure = is_certain && statement.is_certain;
      if (const Routine* next = callee(statement); next && collected_.emplace(next, is_sure).second)
        collect(*next, 0, is_sure, followers);
      if (!statement.is_loop) continue;
      Follower follower{.is_certain = is_sure};
      std::set<const Routine*> seen;
      gather(routine, index, end_of({&routine, index}), seen, follower);
      if (follower.loops.empty()) continue;
      const size_t depth = depth_of({&routine, index});
      const SkippableLoop& own = *follower.loops.front();
      // A lone loop that searches, frees a list or only prints is no loop over steps.
      const bool is_over_steps =
          !own.has(trace::trait::walks_memory) &&
          (depth > 1 || (own.has(trace::trait::calls_work) && !own.has(trace::trait::uncounted_exit)));
      if (depth >= least_depth_ || is_over_steps) followers.push_back(std::move(follower));
    }
  }

  const Outline& outline_;
  const Followed& loop_;
  std::vector<Point> way_;
  std::vector<std::vector<Point>> ways_;
  std::set<const Routine*> inside_;
  std::set<const Routine*> dead_ends_;
  std::set<std::pair<const Routine*, bool>> collected_;
  std::map<const Routine*, size_t> depths_;
  size_t walked_ = 0;
  size_t least_depth_ = 0;
};

Outline::Outline(std::string_view text) {
  namespace letters = trace::outline;
  Routine unused;
  Routine* routine = &unused;
  for (const auto& entry : base::split(text, letters::entry_end)) {
    const auto fields = base::split(entry, letters::field_mark);
    const auto number = [&](size_t index) {
      uint64_t value = 0;
      std::from_chars(fields[index].data(), fields[index].data() + fields[index].size(), value, 16);
      return value;
    };
    const char letter = entry.empty() ? '\0' : entry.front();
    if (letter == letters::function && fields.size() == 4) {
      // Each file that uses an inline function has its outline.
      const auto [found, is_new] = routines_.try_emplace(number(1), fields[3], number(2));
      routine = is_new ? &found->second : &unused;
    } else if ((letter == letters::loop || letter == letters::open_loop || letter == letters::call) &&
               fields.size() == 5) {
      routine->statements.push_back({letter != letters::call, number(1), number(2) != 0, number(3), number(4),
                                     letter == letters::open_loop});
    } else if (letter == letters::skippable && fields.size() == 6) {
      SkippableLoop& loop = loops_[number(1)];
      loop = {number(1),
              loop.traits | static_cast<uint32_t>(number(2)),
              {trace::CountSource::code, fields[4], fields[5], static_cast<unsigned>(number(3))}};
      loops_by_place_.try_emplace({loop.place.file, loop.place.line}, &loop);
    }
  }
}

const SkippableLoop* Outline::find(uint64_t key) const {
  const auto found = loops_.find(key);
  return found == loops_.end() ? nullptr : &found->second;
}

const SkippableLoop* Outline::find(const Followed& place) const {
  const auto found = std::ranges::find_if(loops_, [&](const auto& known) {
    return known.second.place.feature == place.feature && known.second.place.line == place.line;
  });
  return found == loops_.end() ? nullptr : &found->second;
}

std::optional<Sequel> Outline::following(const Followed& loop, double entries,
                                         const trace::Trace& process) const {
  const std::vector<std::vector<Point>> ways = Walk(*this, loop).likely_ways(entries, process.places);
  if (ways.empty()) return std::nullopt;
  std::vector<Follower> all;
  std::map<const SkippableLoop*, size_t> sure_ways;
  for (const std::vector<Point>& way : ways) {
    std::set<const SkippableLoop*> sure;
    for (Follower& follower : Walk(*this, loop).followers(way)) {
      if (follower.is_certain) sure.insert(follower.loops.front());
      if (std::ranges::count(all, follower.loops, &Follower::loops) == 0) all.push_back(std::move(follower));
    }
    for (const SkippableLoop* later : sure) ++sure_ways[later];
  }
  for (Follower& follower : all) follower.is_certain = sure_ways[follower.loops.front()] == ways.size();
  return Sequel{std::move(all), Walk(*this, loop).is_in_unseen_loop(ways.front())};
}

const Outline& Outlines::of(const trace::Trace& process) {
  std::map<size_t, Outline>& versions = known_[process.sources];
  if (versions.empty() || !process.outline.empty())
    versions.try_emplace(process.outline.size(), process.outline);
  return versions.rbegin()->second;
}

}  // namespace perfcast::forecast
