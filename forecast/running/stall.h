// A job that has stopped making progress: what each of its ranks does, and which of them hold up the rest.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "forecast/running/activity.h"

namespace perfcast::forecast {

inline constexpr int not_a_rank = -1;

struct SeenProcess {
  int rank = not_a_rank;
  std::string program;
  std::string node;
  Activity activity;
  double work = 0;  // as in ProcessTotals
};

// Processes that do the same.
struct RankGroup {
  Activity activity;
  std::string program;
  std::vector<int> ranks;  // rising; empty for a program that runs alone
  std::vector<std::string> nodes;
};

struct Stall {
  double since = 0;          // the job's elapsed time at its last progress
  double longest_pause = 0;  // before that
  // Those that the others seem to wait for, the likeliest first. It may be empty.
  std::vector<RankGroup> suspects;
  std::vector<RankGroup> others;  // the largest first
  int unseen_ranks = 0;           // that have no trace
};

// Fills in the groups. Those outside MPI hold up those inside. Failing that, the suspects are those that are
// gone, or else those that differ from most ranks in what they do, or else in having done less.
Stall diagnose(std::vector<SeenProcess> processes);

// Whether all compute alike, so that it may be only a phase in which nothing can be counted.
bool is_still_working(const Stall& stall);

// A stall is noted in its run's folder for as long as it lasts. Writing throws Error.
void note_stall(const std::filesystem::path& folder, const std::optional<Stall>& stall);
std::optional<Stall> noted_stall(const std::filesystem::path& folder);

}  // namespace perfcast::forecast
