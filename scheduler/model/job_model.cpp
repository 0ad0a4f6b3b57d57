#include "scheduler/model/job_model.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "scheduler/model/candidates.h"
#include "scheduler/model/distribution.h"
#include "scheduler/model/state.h"

namespace perfcast::scheduler {
namespace {

// The trees are fitted again each time the jobs have doubled, and then at a fixed interval. Between fits the
// candidates follow each job that ends, so the trees need only hold a site's slow habits.
constexpr size_t first_fit = 64;
constexpr size_t longest_refit_interval = 16000;
// A fit takes this many jobs, which bounds its time. They are spread evenly over a long window, since the
// jobs of one burst are so alike that they teach little more than one of them.
constexpr size_t most_cases = 5000;
constexpr size_t window = 200000;
constexpr size_t most_calibration_jobs = 2000;
// An absolute error of this many mean run times weighs as much as all of a job's accuracy.
constexpr double error_scale_in_mean_runs = 1;
// A soft limit that is too long loses a chance to backfill, while one that is too short only delays the head,
// and soft_limit() bounds that.
constexpr double planned_quantile = 0.25;
constexpr double limit_confidence = 0.99;

// Few, large steps, as every job is predicted by all the trees; held back so that they do not learn single
// bursts.
models::Boosting boosting() {
  return {.rounds = 30,
          .parameters = {{"tree_method", "hist"},
                         {"max_bin", "64"},
                         {"eta", "0.5"},
                         {"lambda", "20"},
                         {"min_child_weight", "15"},
                         {"colsample_bynode", "0.5"},
                         {"max_delta_step", "2"}}};
}

RunCandidates candidates_of(const JobFacts& job, const JobHistory& history) {
  return run_candidates(job, history.known(job.user, job.submit));
}

RunDistribution distribution_after(const JobFacts& job, std::span<const JobFacts> known,
                                   const models::Mixture& mixture) {
  const RunCandidates candidates = run_candidates(job, known);
  return {candidates.seconds, mixture.weights(candidates.features, candidates.priors), job.request};
}

RunDistribution distribution_of(const JobFacts& job, const JobHistory& history,
                                const models::Mixture& mixture) {
  if (history.known(job.user, job.submit).empty()) {
    const WeighedRuns runs = strangers_runs(job, history);
    if (!runs.seconds.empty()) return {runs.seconds, runs.weights, job.request};
  }
  return distribution_after(job, history.known(job.user, job.submit), mixture);
}

// At most `count` jobs, evenly spread over the latest `among`.
std::vector<JobFacts> sample_of(const JobHistory& history, size_t among, size_t count) {
  const std::span latest = std::span(history.jobs()).last(std::min(among, history.jobs().size()));
  count = std::min(count, latest.size());
  std::vector<JobFacts> sample(count);
  for (size_t i = 0; i < count; ++i) sample[i] = latest[i * latest.size() / count];
  return sample;
}

// The share to read the distribution at, so that `wanted` of unseen jobs fall below. It errs away from the
// middle, as a conformal interval does; so from few jobs it gives the whole range.
double calibrated(const std::vector<float>& shares, double wanted) {
  const double place = wanted * static_cast<double>(shares.size() + 1);
  const double rank = wanted < 0.5 ? std::floor(place) : std::ceil(place);
  if (rank < 1) return 0;
  return rank > static_cast<double>(shares.size()) ? 1 : shares[static_cast<size_t>(rank) - 1];
}

}  // namespace

JobPrediction JobPrediction::of(Seconds seconds) {
  return {.seconds = seconds,
          .low = seconds,
          .high = seconds,
          .planned = seconds,
          .mean = static_cast<double>(seconds),
          .harmonic_mean = static_cast<double>(std::max(seconds, slowdown_floor))};
}

std::vector<const Job*> by_end(const std::vector<Job>& jobs) {
  std::vector<const Job*> order(jobs.size());
  std::ranges::transform(jobs, order.begin(), [](const Job& job) { return &job; });
  std::ranges::stable_sort(order, {}, &Job::end);
  return order;
}

void JobModel::State::remember(const Job& ended) {
  history.add(facts_at_end(ended));
  ++totals.jobs;
  totals.latest_end = std::max(totals.latest_end, ended.end);
  totals.run_seconds += history.jobs().back().run;
}

double JobModel::State::error_scale() const {
  return error_scale_in_mean_runs * (totals.run_seconds / static_cast<double>(totals.jobs));
}

void JobModel::State::fit() {
  shares.clear();
  for (const JobFacts& job : sample_of(history, totals.jobs - totals.jobs_at_fit, most_calibration_jobs)) {
    shares.push_back(static_cast<float>(distribution_of(job, history, mixture).share_below(job.run)));
  }
  std::ranges::sort(shares);
  totals.jobs_at_fit = totals.jobs;
  if (totals.jobs < first_fit) return;

  models::MixtureCases cases = {.columns = RunCandidates::columns};
  for (const JobFacts& job : sample_of(history, window, most_cases)) {
    const RunCandidates candidates = candidates_of(job, history);
    cases.features.insert(cases.features.end(), candidates.features.begin(), candidates.features.end());
    cases.priors.insert(cases.priors.end(), candidates.priors.begin(), candidates.priors.end());
    for (size_t i = 0; i < candidates.seconds.size(); ++i)
      cases.likelihoods.push_back(candidates.likelihood(i, job.run));
    cases.case_ends.push_back(cases.priors.size());
  }
  mixture = models::Mixture::fit(cases, boosting());
  // A user who comes back after a long pause is still known.
  history.trim(window, remembered_jobs);
}

JobModel::JobModel() : state_(std::make_unique<State>()) {}
JobModel::~JobModel() = default;
JobModel::JobModel(JobModel&& other) noexcept = default;
JobModel& JobModel::operator=(JobModel&& other) noexcept = default;

JobModel JobModel::train(const std::vector<Job>& jobs) {
  // A first fit leaves out the latest jobs, on which the intervals are then calibrated.
  const size_t held_out = std::min(jobs.size() / 3, longest_refit_interval);
  JobModel model;
  State& state = *model.state_;
  for (const Job* job : by_end(jobs)) {
    if (state.totals.jobs + held_out == jobs.size() && state.totals.jobs >= first_fit) state.fit();
    state.remember(*job);
  }
  state.fit();
  return model;
}

void JobModel::learn(const Job& ended) {
  state_->remember(ended);
  const State::Totals& totals = state_->totals;
  const size_t interval = std::clamp<size_t>(totals.jobs_at_fit, first_fit, longest_refit_interval);
  if (totals.jobs >= totals.jobs_at_fit + interval) state_->fit();
}

JobPrediction JobModel::predict(const Job& job, double confidence) const {
  const State& state = *state_;
  const Seconds request = std::max<Seconds>(1, job.request);
  if (state.totals.jobs == 0) {
    JobPrediction prediction = JobPrediction::of(request);
    prediction.low = 1;
    return prediction;
  }
  const JobFacts facts = facts_at_submission(job);
  const RunDistribution distribution = distribution_of(facts, state.history, state.mixture);
  const auto whole = [&](double seconds) { return std::clamp<Seconds>(std::llround(seconds), 1, request); };
  const auto bound = [&](double share) {
    return whole(distribution.quantile(calibrated(state.shares, share)));
  };
  const Seconds seconds = whole(distribution.best_guess(state.error_scale()));
  return {.seconds = seconds,
          .low = std::min(seconds, bound((1 - confidence) / 2)),
          .high = std::max(seconds, bound((1 + confidence) / 2)),
          .planned = whole(distribution.quantile(planned_quantile)),
          .user_jobs = std::min(remembered_jobs, state.history.known(facts.user, facts.submit).size()),
          .mean = distribution.mean(),
          .harmonic_mean = 1 / distribution.mean_reciprocal(slowdown_floor)};
}

// A crash makes another likely, and so lowers the prediction. But the limit is for the day that the job
// works.
Seconds JobModel::limit(const Job& job) const {
  const State& state = *state_;
  const Seconds request = std::max<Seconds>(1, job.request);
  const JobFacts facts = facts_at_submission(job);
  const std::span<const JobFacts> all = state.history.known(facts.user, facts.submit);
  const std::span<const JobFacts> known = all.last(std::min(all.size(), remembered_jobs));
  std::vector<JobFacts> worked(known.begin(), known.end());
  std::erase_if(worked, is_cut_short);
  if (!longest_like_run(facts, worked)) return request;

  const double share = calibrated(state.shares, limit_confidence);
  const RunDistribution of_all = distribution_after(facts, known, state.mixture);
  const double bound = std::max({of_all.best_guess(state.error_scale()), of_all.quantile(share),
                                 distribution_after(facts, worked, state.mixture).quantile(share),
                                 static_cast<double>(longest_like_run(facts, all).value_or(0))});
  return std::min<Seconds>(request, std::llround(std::ceil(bound)));
}

size_t JobModel::jobs_learnt() const { return state_->totals.jobs; }

Seconds JobModel::latest_end() const { return state_->totals.latest_end; }

}  // namespace perfcast::scheduler
