#include "forecast/running/stall_watch.h"

#include <unistd.h>

#include <algorithm>

#include "collector/job/process_state.h"
#include "forecast/running/looking.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

// A stall is this many times the job's longest pause. A first checkpoint or serial phase has no such
// precedent, so it is also a share of the run so far, within limits.
constexpr double stall_pauses = 5;
constexpr double stall_share = 0.25;
constexpr double shortest_stall_seconds = 20;
constexpr double ample_stall_seconds = 600;
// A process was making progress once so many looks have seen it move.
constexpr int telling_moves = 3;
// A live rank writes its trace each time it has grown by a tenth, and at least every 5 s. Two readings that
// are this far apart have two such writes between them.
constexpr double sweep_gap_share = 0.25;
constexpr double longest_sweep_gap_seconds = 12;
// Progress is seen late, by a trace's next write and then our next look. Neither takes longer than a pause.
constexpr double lagging_pauses = 3;

bool was_progressing(const Member& member) {
  return member.moves >= telling_moves && !member.totals.has_ended && !member.is_output;
}

bool is_stopped(const Member& member) {
  const auto state = member.local_id != 0 ? collector::state_of_process(member.local_id) : std::nullopt;
  return state && state->is_stopped;
}

}  // namespace

double StallWatch::allowed_quiet() const {
  return std::max(stall_pauses * longest_pause_,
                  least_seconds_.value_or(
                      std::clamp(stall_share * progressed_, shortest_stall_seconds, ample_stall_seconds)));
}

// Also counts each member's moves.
bool StallWatch::shows_progress(Roster& roster) const {
  int balance = 0;  // of ranks inside MPI over those outside
  bool any_waits = false;
  bool has_printed = false;
  for (const auto& [name, member] : roster) {
    has_printed |= member.is_output && member.is_fresh && member.seen.activity.doing == Doing::looping;
    if (member.seen.rank == not_a_rank || is_gone(member.seen.activity.doing)) continue;
    any_waits |= is_in_mpi(member.seen.activity.doing);
    balance += is_in_mpi(member.seen.activity.doing) ? 1 : -1;
  }
  // A rank's loops may spin for ever. They are the job's progress unless half the ranks wait meanwhile.
  const bool is_held_up = any_waits && balance >= 0;
  const bool is_followed_by_output = std::ranges::any_of(sample_, [](const auto& entry) {
    return entry.second.is_output && entry.second.moves >= telling_moves;
  });
  bool any = false;
  for (auto& [name, member] : roster) {
    const Doing doing = member.seen.activity.doing;
    // Of a program that shows nothing else, using its core has to count.
    const bool is_busy = doing == Doing::computing && !member.is_traced &&
                         (!is_followed_by_output || member.moves < telling_moves);
    const bool has_moved = member.is_fresh && (doing >= Doing::transferring ||
                                               (!is_held_up && (doing == Doing::looping || is_busy)));
    any |= has_moved;
    // A later step, which prints nothing, must not pass for one of those that printed.
    member.moves += has_printed || (has_moved && !(is_busy && is_followed_by_output));
  }
  return any || has_printed;
}

// The processes that were making progress, and one for each of their fellow ranks.
std::vector<const Member*> StallWatch::present_members() const {
  std::vector<const Member*> present;
  std::map<std::pair<int, int>, const Member*> ranks;  // by the job's size and the rank
  for (const auto& [name, member] : sample_) {
    const auto swept = everyone_.find(name);
    if (!was_progressing(member) || swept == everyone_.end()) continue;
    if (member.seen.rank == not_a_rank) present.push_back(&swept->second);
    for (int rank = 0; member.seen.rank != not_a_rank && rank < member.ranks; ++rank)
      ranks[{member.ranks, rank}];
  }
  const auto claim = [](const Member* one) {
    return std::pair(one->is_fresh && !one->totals.has_ended, one->started);
  };
  for (const auto& [name, member] : everyone_) {
    const auto place = ranks.find({member.ranks, member.seen.rank});
    if (place != ranks.end() && (!place->second || claim(place->second) < claim(&member)))
      place->second = &member;
  }
  for (const auto& [key, member] : ranks) {
    if (member) present.push_back(member);
  }
  return present;
}

void StallWatch::sweep(const std::vector<fs::path>& files, const std::vector<base::Process>& local) {
  const bool is_first = std::exchange(swept_, quiet_) == 0;
  if (is_first) std::erase_if(everyone_, [](const auto& entry) { return !entry.second.totals.has_ended; });
  read_traces(files, everyone_);
  read_untraced(local, files, everyone_);
  if (is_first) return;
  for (auto& [name, member] : everyone_) {
    if (const auto sampled = sample_.find(name); sampled != sample_.end())
      member.moves = sampled->second.moves;
    if (!member.is_fresh && !member.totals.has_ended) member.seen.activity = {Doing::silent};
    if (!member.totals.has_ended && is_stopped(member)) member.seen.activity = {Doing::stopped};
  }
  if (shows_progress(everyone_)) return end_quiet(true);

  const std::vector<const Member*> present = present_members();
  std::vector<SeenProcess> seen;
  int unseen_ranks = 0;
  bool is_alive = false;
  bool any_waits = false;
  bool awaits_a_step = false;
  for (const Member* member : present) {
    const Doing doing = seen.emplace_back(member->seen).activity.doing;
    unseen_ranks = std::max(unseen_ranks, member->ranks - static_cast<int>(present.size()));
    is_alive |= doing != Doing::silent && doing != Doing::exited;
    any_waits |= is_in_mpi(doing);
    awaits_a_step |= std::ranges::any_of(local, [&](const base::Process& child) {
      const auto state =
          child.parent == member->local_id ? collector::state_of_process(child.id) : std::nullopt;
      return state && state->age_seconds < quiet_ + lagging_pauses * longest_pause_;
    });
  }
  // They were killed, and their script has gone on.
  if (!is_alive) {
    for (auto& [name, member] : sample_) member.moves = 0;
  }
  if (!is_alive || (awaits_a_step && !any_waits)) return end_quiet(false);
  stall_ = diagnose(std::move(seen));
  stall_->since = progressed_;
  stall_->longest_pause = longest_pause_;
  stall_->unseen_ranks = unseen_ranks;
}

void StallWatch::end_quiet(bool was_a_pause) {
  if (was_a_pause) longest_pause_ = std::max(longest_pause_, quiet_);
  progressed_ = elapsed_;
  quiet_ = swept_ = 0;
  stall_.reset();
}

const std::optional<Stall>& StallWatch::look(double elapsed, double passed) {
  elapsed_ = elapsed;
  quiet_ += passed;
  const std::vector<fs::path> files = collector::trace_files(folder_);
  const std::vector<base::Process> local = base::descendants(owner_);
  read_traces(collector::sample_trace_files(folder_), sample_);
  read_untraced(local, files, sample_);
  const bool was_under_way =
      std::ranges::any_of(sample_, [](const auto& entry) { return was_progressing(entry.second); });
  if (shows_progress(sample_) || !was_under_way) {
    end_quiet(was_under_way);
    return stall_;
  }
  const double gap = std::min(sweep_gap_share * elapsed, longest_sweep_gap_seconds);
  const double due =
      swept_ == 0 ? allowed_quiet() / 2 : std::max(stall_ ? 2 * swept_ : allowed_quiet(), swept_ + gap);
  if (quiet_ >= due) sweep(files, local);
  return stall_;
}

void watch_for_stalls(const fs::path& folder, std::optional<double> least_seconds) {
  StallWatch watch(folder, getppid(), least_seconds);
  std::optional<double> last;
  bool is_noted = false;
  keep_looking(folder, [&](const collector::RunningJob& job, double planned_pause) {
    // What is far beyond the plan is time for which the job was suspended, and we with it.
    const double passed = std::clamp(job.elapsed - last.value_or(job.elapsed), 0.0, 2 * planned_pause);
    last = job.elapsed;
    const std::optional<Stall>& stall = watch.look(job.elapsed, passed);
    if (stall || is_noted) note_stall(folder, stall);
    is_noted = stall.has_value();
    return NextLook{usual_pause(job.elapsed)};
  });
}

}  // namespace perfcast::forecast
