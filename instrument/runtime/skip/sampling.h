// Chooses which stretches of a loop to run, so that its cost is sampled along its length: in long strides
// where the pace holds and shorter ones where it changes, like an integrator with an adaptive step.
//
// It only goes forward, as running an iteration twice might overflow what the loop fills.
#pragma once

#include <cstdint>

#include "instrument/trace/skipping.h"

namespace perfcast::runtime {

// Positions are iterations since the loop was entered, with those left out.
struct Step {
  uint64_t landing = 0;  // where the loop goes on, or trace::leave_loop
  uint64_t next_check = 0;
};

// What a choice depends on, beside the loop's pace.
struct SkipTerms {
  const trace::SkipOrder* order = nullptr;  // null while the loop may not skip
  uint64_t trips = 0;                       // by its own count; 0 if unknown
  bool is_open_ended = false;               // `trips` is only its likely share of the chunks
  bool is_repeat = false;                   // an earlier entry was sampled
  // With several ranks the others wait for periodic work only in the next iteration.
  uint64_t periodic_iterations = 1;
};

// For one entry of a loop. It starts as zeros.
class LoopSampler {
 public:
  // The loop has run from the last landing to that check.
  void observe(uint64_t position, uint64_t ns, const SkipTerms& terms);
  Step choose(const SkipTerms& terms) const;
  // The step may be another rank's choice.
  void take(const Step& step);

 private:
  uint64_t gap_from(uint64_t position, const SkipTerms& terms) const;
  uint64_t stride(uint64_t end, const SkipTerms& terms) const;
  uint64_t landing(uint64_t end, const SkipTerms& terms) const;
  uint64_t periodic_landing(uint64_t target, const SkipTerms& terms) const;
  bool awaits_periodic_work(uint64_t end, const SkipTerms& terms) const;

  uint64_t position_;
  uint64_t landed_;
  bool has_jumped_;
  double latest_pace_;  // in nanoseconds, since the check before

  // A sample is a stretch without periodic work that lasts long enough.
  uint64_t sample_iterations_;
  uint64_t sample_ns_;
  bool has_sample_;  // since the last landing
  double pace_;
  double earlier_pace_;
  uint64_t last_sample_ns_;
  uint64_t skipping_ns_;                        // since the first jump
  uint8_t sampled_parts_[trace::most_periods];  // of the loop, in which each period's work has been timed
};

}  // namespace perfcast::runtime
