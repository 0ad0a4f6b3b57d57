#include "forecast/probe/patience.h"

#include <algorithm>

namespace perfcast::forecast {
namespace {

// A probe takes this share of the projected time, which leaves room within a twentieth for stopping the job.
// It takes a moment even so, and the pace of a long job is known after some seconds.
constexpr double probe_share = 0.035;
constexpr double shortest_probe_seconds = 2;
constexpr double longest_steady_watch_seconds = 5;
// An unsure projection is worth more.
constexpr double unsure_ratio = 6;
constexpr double unsure_probe_share = 0.1;
constexpr double longest_unsure_watch_seconds = 20;
constexpr double widest_answer_ratio = 30;

// A loop that is soon over may be set-up, so the probe waits to see what follows. It waits longer for a
// loop that looks like one over data, and hardly at all for the end of an epoch.
constexpr double brief_loop_seconds = 6;
constexpr double brief_fine_loop_seconds = 15;
constexpr double brief_epoch_seconds = 1;

// How long it goes on without a sign of something to follow, and with signs that there is nothing.
constexpr double wait_for_a_sign_seconds = 10;
constexpr double wait_against_signs_seconds = 2;

// The slower the iterations, the fewer are waited for.
bool shows_its_pace(const Evidence& evidence) {
  const auto has = [&](double iterations, double seconds) {
    return evidence.iterations >= iterations && evidence.seconds >= seconds;
  };
  return !evidence.is_late && (has(7, 0.3) || has(3, 2.5) || has(1, longest_steady_watch_seconds));
}

}  // namespace

bool Patience::has_seen_enough(const Projection& projection, double now) const {
  const Evidence& evidence = projection.evidence;
  if (evidence.is_named_as_set_up && evidence.ends < longest_seconds_) return false;
  const double brief = evidence.is_fine ? brief_fine_loop_seconds : brief_loop_seconds;
  if (projection.seconds - now < brief || evidence.ends - now < brief_epoch_seconds) return false;
  const bool is_unsure =
      projection.may_end_sooner ? evidence.awaits_tolerance : projection.high > unsure_ratio * projection.low;
  const double share = is_unsure ? unsure_probe_share : probe_share;
  const double watch = is_unsure ? longest_unsure_watch_seconds : longest_steady_watch_seconds;
  return shows_its_pace(evidence) &&
         now >=
             std::max(shortest_probe_seconds, std::min(share * projection.seconds, evidence.began + watch));
}

bool Patience::is_over(const Projected& projected, double now) {
  if (now >= longest_seconds_) return true;
  if (projected.projection || projected.prospect == Prospect::likely) hopeful_until_ = now;
  if (projected.projection || projected.prospect != Prospect::unlikely) undecided_until_ = now;
  if (projected.projection) return has_seen_enough(*projected.projection, now);
  return !is_given_ && (now - hopeful_until_ >= wait_for_a_sign_seconds ||
                        now - undecided_until_ >= wait_against_signs_seconds);
}

bool is_an_answer(const Projection& projection) {
  return projection.may_end_sooner || projection.high <= widest_answer_ratio * projection.low;
}

}  // namespace perfcast::forecast
