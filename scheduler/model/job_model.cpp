#include "scheduler/model/job_model.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "scheduler/model/candidates.h"
#include "scheduler/model/distribution.h"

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

void JobModel::remember(const Job& ended) {
  history_.add(facts_at_end(ended));
  ++totals_.jobs;
  totals_.latest_end = std::max(totals_.latest_end, ended.end);
  totals_.run_seconds += history_.jobs().back().run;
}

double JobModel::error_scale() const {
  return error_scale_in_mean_runs * (totals_.run_seconds / static_cast<double>(totals_.jobs));
}

void JobModel::fit() {
  shares_.clear();
  for (const JobFacts& job : sample_of(history_, totals_.jobs - totals_.jobs_at_fit, most_calibration_jobs)) {
    shares_.push_back(static_cast<float>(distribution_of(job, history_, mixture_).share_below(job.run)));
  }
  std::ranges::sort(shares_);
  totals_.jobs_at_fit = totals_.jobs;
  if (totals_.jobs < first_fit) return;

  models::MixtureCases cases = {.columns = RunCandidates::columns};
  for (const JobFacts& job : sample_of(history_, window, most_cases)) {
    const RunCandidates candidates = run_candidates(job, history_.known(job.user, job.submit));
    cases.features.insert(cases.features.end(), candidates.features.begin(), candidates.features.end());
    cases.priors.insert(cases.priors.end(), candidates.priors.begin(), candidates.priors.end());
    for (size_t i = 0; i < candidates.seconds.size(); ++i)
      cases.likelihoods.push_back(candidates.likelihood(i, job.run));
    cases.case_ends.push_back(cases.priors.size());
  }
  mixture_ = models::Mixture::fit(cases, boosting());
  // A user who comes back after a long pause is still known.
  history_.trim(window, remembered_jobs);
}

JobModel JobModel::train(const std::vector<Job>& jobs) {
  // A first fit leaves out the latest jobs, on which the intervals are then calibrated.
  const size_t held_out = std::min(jobs.size() / 3, longest_refit_interval);
  JobModel model;
  for (const Job* job : by_end(jobs)) {
    if (model.jobs_learnt() + held_out == jobs.size() && model.jobs_learnt() >= first_fit) model.fit();
    model.remember(*job);
  }
  model.fit();
  return model;
}

void JobModel::learn(const Job& ended) {
  remember(ended);
  const size_t interval = std::clamp<size_t>(totals_.jobs_at_fit, first_fit, longest_refit_interval);
  if (totals_.jobs >= totals_.jobs_at_fit + interval) fit();
}

JobPrediction JobModel::predict(const Job& job, double confidence) const {
  const Seconds request = std::max<Seconds>(1, job.request);
  if (totals_.jobs == 0) {
    JobPrediction prediction = JobPrediction::of(request);
    prediction.low = 1;
    return prediction;
  }
  const JobFacts facts = facts_at_submission(job);
  const RunDistribution distribution = distribution_of(facts, history_, mixture_);
  const auto whole = [&](double seconds) { return std::clamp<Seconds>(std::llround(seconds), 1, request); };
  const auto bound = [&](double share) { return whole(distribution.quantile(calibrated(shares_, share))); };
  const Seconds seconds = whole(distribution.best_guess(error_scale()));
  return {.seconds = seconds,
          .low = std::min(seconds, bound((1 - confidence) / 2)),
          .high = std::max(seconds, bound((1 + confidence) / 2)),
          .planned = whole(distribution.quantile(planned_quantile)),
          .user_jobs = std::min(remembered_jobs, history_.known(facts.user, facts.submit).size()),
          .mean = distribution.mean(),
          .harmonic_mean = 1 / distribution.mean_reciprocal(slowdown_floor)};
}

// A crash makes another likely, and so lowers the prediction. But the limit is for the day that the job
// works.
Seconds JobModel::limit(const Job& job) const {
  const Seconds request = std::max<Seconds>(1, job.request);
  const JobFacts facts = facts_at_submission(job);
  const std::span<const JobFacts> all = history_.known(facts.user, facts.submit);
  const std::span<const JobFacts> known = all.last(std::min(all.size(), remembered_jobs));
  std::vector<JobFacts> worked(known.begin(), known.end());
  std::erase_if(worked, is_cut_short);
  if (!longest_like_run(facts, worked)) return request;

  const double share = calibrated(shares_, limit_confidence);
  const RunDistribution of_all = distribution_after(facts, known, mixture_);
  const double bound = std::max({of_all.best_guess(error_scale()), of_all.quantile(share),
                                 distribution_after(facts, worked, mixture_).quantile(share),
                                 static_cast<double>(longest_like_run(facts, all).value_or(0))});
  return std::min<Seconds>(request, std::llround(std::ceil(bound)));
}

}  // namespace perfcast::scheduler
