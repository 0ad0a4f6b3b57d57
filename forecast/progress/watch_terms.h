// For how long a phase is watched before its projection is relied on.
#pragma once

#include "forecast/progress/phase_end.h"

namespace perfcast::forecast {

// This share of the projected time, but no longer than so many seconds into the phase.
struct WatchTerms {
  double share = 0;
  double longest_seconds = 0;
};

// It leaves room within a twentieth for stopping the job, and the pace of a long job is known after some
// seconds.
inline constexpr WatchTerms sure_watch{0.035, 5};
inline constexpr WatchTerms unsure_watch{0.1, 20};

inline WatchTerms watch_terms(const Projection& projection) {
  if (projection.basis.is_transient) return {1, unsure_watch.longest_seconds};
  constexpr double unsure_ratio = 6;
  const bool is_unsure = projection.may_end_sooner ? projection.basis.awaits_tolerance
                                                   : projection.end.high > unsure_ratio * projection.end.low;
  // Nothing else is known of a program that is only seen to print, and its first steps may be a transient.
  return is_unsure || projection.is_found ? unsure_watch : sure_watch;
}

// The slower the iterations, the fewer are waited for.
inline bool has_steady_pace(const ProjectionBasis& basis) {
  const auto has = [&](double iterations, double seconds) {
    return basis.iterations >= iterations && basis.seconds >= seconds;
  };
  return has(7, 0.3) || has(3, 2.5) || has(1, sure_watch.longest_seconds);
}

}  // namespace perfcast::forecast
