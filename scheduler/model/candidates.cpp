#include "scheduler/model/candidates.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace perfcast::scheduler {
namespace {

// Each candidate is a row for the trees, so these set the cost of a prediction.
constexpr size_t most_precedents = 14;
constexpr size_t most_scaled = 3;
constexpr size_t most_strangers_jobs = 500;
// A ladder from the request (0) down to one second (1), in logarithms, lets any run time be explained.
// Most jobs end near its top, where the rungs are closer.
constexpr std::array ladder = {0.0F, 0.02F, 0.05F, 0.1F, 0.17F, 0.26F, 0.37F, 0.49F, 0.61F, 0.73F, 0.86F};
// A repeated job's run time is near its precedent's, or sometimes several times further off.
constexpr float precedent_spread = 0.03F;
constexpr float tail_share = 0.5F;
constexpr float tail_width = 5;
// A job that used this much of its request was stopped by it, or stops itself just before.
constexpr float at_limit = 0.98F;
// The feature of a candidate to which it does not apply; below any real value.
constexpr float absent = -100;

enum class CandidateKind : uint8_t { precedent, scaled, rung };

// One of the user's ended jobs, as it bears on the new one.
struct Precedent {
  const JobFacts* job = nullptr;
  float seconds = 0;  // the new job's run time, were it to go the same way
  float rank = 0;     // 0 for the latest
  float rank_among_alike = 0;
  float rank_among_twins = 0;
  bool alike = false;  // the same request
  bool twin = false;   // also the same size, name and queue
  float relevance = 0;
};

float closeness(float a, float b) { return std::min(a, b) / std::max(a, b); }

float carried_over(const JobFacts& past, const JobFacts& job) {
  return past.run >= at_limit * past.request ? job.request * past.run / past.request
                                             : std::min(past.run, job.request);
}

bool same_or_unknown(uint32_t own, uint32_t other) { return own == 0 || own == other; }

bool same_queue(const JobFacts& job, const JobFacts& past) {
  return same_or_unknown(job.partition, past.partition) && same_or_unknown(job.qos, past.qos);
}

std::vector<Precedent> precedents_of(const JobFacts& job, std::span<const JobFacts> known) {
  std::vector<Precedent> precedents;
  precedents.reserve(remembered_jobs);
  float alike = 0;
  float twins = 0;
  for (size_t rank = 0; rank < std::min(known.size(), remembered_jobs); ++rank) {
    const JobFacts& past = known[known.size() - 1 - rank];
    const bool same_size = past.procs == job.procs && past.gpus == job.gpus;
    const bool same_name = same_or_unknown(job.name, past.name);
    Precedent next = {.job = &past,
                      .seconds = carried_over(past, job),
                      .rank = static_cast<float>(rank),
                      .rank_among_alike = alike,
                      .rank_among_twins = twins,
                      .alike = past.request == job.request};
    next.twin = next.alike && same_size && same_name && same_queue(job, past);
    // A rule of thumb, which picks the candidates and gives the trees their start.
    next.relevance = (next.alike ? 4.0F : 1.0F) * (same_size ? 2.5F : 1.0F) * (same_name ? 2.0F : 1.0F) *
                     (same_or_unknown(job.family, past.family) ? 2.0F : 1.0F) / (2 + next.rank);
    alike += next.alike;
    twins += next.twin;
    precedents.push_back(next);
  }
  return precedents;
}

// How much of the user's past ran about as long as a candidate: among all jobs, those alike, and twins.
class Support {
 public:
  explicit Support(const std::vector<Precedent>& precedents) {
    for (size_t i = 0; i < precedents.size(); ++i) {
      const Precedent& past = precedents[i];
      seconds_[i] = past.seconds;
      weights_[i] = {1 / (3 + past.rank), past.alike / (3 + past.rank_among_alike),
                     past.twin / (1 + past.rank_among_twins), past.relevance};
      for (size_t k = 0; k < kinds; ++k) totals_[k] += weights_[i][k];
    }
    count_ = precedents.size();
  }

  static constexpr size_t kinds = 4;

  std::array<float, kinds> at(float seconds) const {
    std::array<float, kinds> sums{};
    for (size_t i = 0; i < count_; ++i) {
      float near = closeness(seconds, seconds_[i]);
      near *= near;
      near *= near;
      for (size_t k = 0; k < kinds; ++k) sums[k] += near * weights_[i][k];
    }
    for (size_t k = 0; k < kinds; ++k) sums[k] = totals_[k] > 0 ? sums[k] / totals_[k] : absent;
    return sums;
  }

 private:
  size_t count_ = 0;
  std::array<float, remembered_jobs> seconds_;
  std::array<std::array<float, kinds>, remembered_jobs> weights_;
  std::array<float, kinds> totals_{};
};

class Builder {
 public:
  Builder(const JobFacts& job, const std::vector<Precedent>& precedents) : job_(job), support_(precedents) {
    const auto twin = std::ranges::find(precedents, true, &Precedent::twin);
    const Precedent* const last = precedents.empty() ? nullptr : &precedents.front();
    of_job_ = {job.request,
               job.procs,
               static_cast<float>(std::ranges::count(precedents, true, &Precedent::alike)),
               static_cast<float>(std::ranges::count(precedents, true, &Precedent::twin)),
               last ? static_cast<float>(job.submit - last->job->end) : absent,
               last ? last->job->run / last->job->request : absent,
               twin == precedents.end() ? absent : support_.at(twin->seconds)[2]};
    candidates_.features.reserve((most_precedents + most_scaled + ladder.size()) * RunCandidates::columns);
  }

  void add(CandidateKind kind, float seconds, float spread, float prior, const Precedent* past) {
    seconds = std::clamp(seconds, 1.0F, job_.request);
    candidates_.seconds.push_back(seconds);
    candidates_.spreads.push_back(spread);
    candidates_.priors.push_back(prior);
    std::vector<float>& row = candidates_.features;
    const auto support = support_.at(seconds);
    row.insert(row.end(), {static_cast<float>(kind), seconds, seconds / job_.request});
    row.insert(row.end(), of_job_.begin(), of_job_.end());
    row.insert(row.end(), support.begin(), support.end());
    if (past) {
      const JobFacts& then = *past->job;
      row.insert(
          row.end(),
          {past->rank, past->alike ? past->rank_among_alike : absent,
           past->twin ? past->rank_among_twins : absent, then.request / job_.request, then.procs / job_.procs,
           static_cast<float>(same_or_unknown(job_.name, then.name) +
                              same_or_unknown(job_.family, then.family)),
           static_cast<float>(same_queue(job_, then)), static_cast<float>(job_.submit - then.end),
           static_cast<float>(job_.submit - then.submit), then.ending, then.run / then.request, prior});
    }
    row.resize(candidates_.seconds.size() * RunCandidates::columns, absent);
  }

  RunCandidates take() { return std::move(candidates_); }

 private:
  const JobFacts& job_;
  Support support_;
  std::array<float, 7> of_job_;
  RunCandidates candidates_;
};

}  // namespace

float RunCandidates::likelihood(size_t candidate, float run) const {
  const float spread = spreads[candidate];
  const float distance = std::abs(std::log(run / seconds[candidate])) / spread;
  const auto density = [](float x, float width) { return std::exp(-x / width) / (2 * width); };
  constexpr float least = 1e-9F;
  return least +
         ((1 - tail_share) * density(distance, 1) + tail_share * density(distance, tail_width)) / spread;
}

RunCandidates run_candidates(const JobFacts& job, std::span<const JobFacts> known) {
  std::vector<Precedent> precedents = precedents_of(job, known);
  Builder builder(job, precedents);

  const auto best_end = precedents.begin() + std::min(precedents.size(), most_precedents);
  std::partial_sort(precedents.begin(), best_end, precedents.end(),
                    [](const Precedent& a, const Precedent& b) {
                      return std::tie(b.relevance, a.rank) < std::tie(a.relevance, b.rank);
                    });
  size_t scaled = 0;
  for (const Precedent& past : std::span(precedents.begin(), best_end)) {
    const float prior = std::log(past.relevance);
    builder.add(CandidateKind::precedent, past.seconds, precedent_spread, prior, &past);
    // Users change the request along with the work.
    if (!past.alike && scaled++ < most_scaled) {
      builder.add(CandidateKind::scaled, job.request * past.job->run / past.job->request,
                  2 * precedent_spread, prior, &past);
    }
  }

  const float height = std::log(job.request + 1);
  for (size_t rung = 0; rung < ladder.size(); ++rung) {
    const float step = ladder[std::max<size_t>(rung, 1)] - ladder[std::max<size_t>(rung, 1) - 1];
    builder.add(CandidateKind::rung, job.request * std::exp(-ladder[rung] * height),
                rung == 0 ? precedent_spread / 2 : step * height / 3, 0, nullptr);
  }
  return builder.take();
}

std::optional<float> longest_like_run(const JobFacts& job, std::span<const JobFacts> known) {
  std::optional<float> longest;
  for (const JobFacts& past : known) {
    if (past.procs != job.procs || past.gpus != job.gpus || !same_queue(job, past)) continue;
    if (job.name == 0 ? past.request != job.request : past.family != job.family) continue;
    const float run = past.run >= at_limit * past.request ? job.request : std::min(past.run, job.request);
    longest = std::max(longest.value_or(0), run);
  }
  return longest;
}

WeighedRuns strangers_runs(const JobFacts& job, const JobHistory& history) {
  WeighedRuns runs;
  std::unordered_map<uint64_t, float> seen;  // so that one user's burst does not outweigh all others
  float total = 0;
  const std::vector<JobFacts>& all = history.jobs();
  for (size_t back = 1; back <= std::min(all.size(), most_strangers_jobs); ++back) {
    const JobFacts& past = all[all.size() - back];
    if (past.end > job.submit) continue;
    const float likeness = closeness(past.request, job.request) * std::sqrt(closeness(past.procs, job.procs));
    runs.seconds.push_back(std::clamp(carried_over(past, job), 1.0F, job.request));
    total += runs.weights.emplace_back(likeness / ++seen[past.user]);
  }
  for (float& weight : runs.weights) weight /= total;
  return runs;
}

}  // namespace perfcast::scheduler
