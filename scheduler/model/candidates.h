// The run times that a job might have. Run times are lumpy (a quick crash, the usual length, the limit), so
// the model weighs such candidates: an average of them would be a time that no job has.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scheduler/model/history.h"

namespace perfcast::scheduler {

// How many of the user's latest jobs are looked at.
constexpr size_t remembered_jobs = 96;

struct RunCandidates {
  static constexpr size_t columns = 26;

  // These go by candidate.
  std::vector<float> seconds;   // from 1 to the request
  std::vector<float> spreads;   // how far a run time of that kind strays, as a logarithm
  std::vector<float> priors;    // a rule of thumb's score, which the trees correct
  std::vector<float> features;  // `columns` each

  // The density of that run time's logarithm, were the candidate right.
  float likelihood(size_t candidate, float run) const;
};

// `known` holds the user's jobs that had ended at the job's submission, by end.
RunCandidates run_candidates(const JobFacts& job, std::span<const JobFacts> known);

// The longest that a job of this size, queue and family has run; without a name, one of this request. A job
// that its limit stopped counts as the whole of the new request.
std::optional<float> longest_like_run(const JobFacts& job, std::span<const JobFacts> known);

struct WeighedRuns {
  std::vector<float> seconds;
  std::vector<float> weights;  // add up to 1
};

// For a user with no ended job: other users' latest jobs, weighed by likeness. The trees see too few
// newcomers to learn them. Empty if no job had ended.
WeighedRuns strangers_runs(const JobFacts& job, const JobHistory& history);

}  // namespace perfcast::scheduler
