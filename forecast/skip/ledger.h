// The time that a whole job has saved by skipping, and the phases of that job.
//
// Visits that overlap in the probe would have run side by side, and those that do not may have waited for
// each other. So what is saved between two moments is that of the heaviest chain of visits that do not
// overlap (weighted interval scheduling), whichever threads, ranks or steps of a script they belong to. A
// visit's own pace includes what was saved inside it.
#pragma once

#include <cmath>
#include <vector>

#include "forecast/skip/credit.h"
#include "forecast/skip/saving.h"

namespace perfcast::forecast {

struct JobPhase {
  Followed place;  // without a file for time that no loop explains
  double seconds = 0;
  double iterations = 0;
  double pace = 0;
  double period = 0;            // for work that comes every so many iterations of the phase before
  bool is_periodic = false;     // also where that is only once
  std::string step;             // the program, for a step of a script that is no loop of code
  std::optional<size_t> stage;  // none where the job has too many for a course
  std::vector<std::pair<double, double>> curve;
};

// What skipped iterations would have done now and then, and what could not be counted.
struct RareWork {
  Followed place;
  double spoils_from = 0;  // the moment after which the credits may be too large as well; infinite if none
};

// It points into the timeline, which must outlive it. Times are seconds since the launch.
class Ledger {
 public:
  // `deviations` are added to each visit's credit, and `count` says which of its possible counts it has.
  Ledger(const collector::Timeline& timeline, const std::vector<Permit>& permits, double deviations = 0,
         double Interval::* count = &Interval::median);

  // A step of a script, which has saved that much at its end. It names the time after its last loop.
  void add_step(const JobPhase& phase, double start, double end, double saved);

  // Multiplies what was saved by all that began between those moments.
  void scale(double from, double to, double factor);

  // Without the visits to one loop, which lie beside each other and never inside, and those that start after
  // `until`.
  double saved(double from, double to, uint64_t but_key = 0, double until = INFINITY) const;
  // Over the later half of its iterations so far.
  double pace_of(const trace::Trace& process, const trace::LoopVisit& visit) const;

  // In order, from the first loop that lasts to `end`.
  std::vector<JobPhase> phases(Outlines& outlines, double end) const;

  // The heaviest chain between those moments.
  std::vector<Saving> savings(Outlines& outlines, double from, double to, uint64_t but_key = 0) const;

  // The mean of the visits' scatters, by their times; none where no visit shows one.
  std::optional<double> scatter() const;

  double launched() const { return timeline_->launched; }
  const std::vector<RareWork>& unsampled() const { return unsampled_; }

 private:
  struct Entry {
    const trace::Trace* process = nullptr;
    const trace::LoopVisit* visit = nullptr;
    double start = 0;
    double end = 0;
    double own = 0;     // what it saved itself,
    double inside = 0;  // and what its iterations did
    VisitCredit credit;
    JobPhase step;  // where it is no visit

    double saved() const { return own + inside; }
  };

  void settle(Entry& entry, const Permit& permit, double deviations, double Interval::* count);
  std::vector<InnerWork> take_inner_work(const trace::Trace& process, std::vector<PeriodicTest>& tests) const;
  void add(Entry entry);
  std::vector<const Entry*> heaviest_chain(double from, double to, uint64_t but_key,
                                           double until = INFINITY) const;
  TrueSpan span_in(const trace::Trace& process, const trace::LoopVisit& visit) const;

  const collector::Timeline* timeline_;
  std::vector<Entry> entries_;  // by their ends
  std::map<std::pair<const trace::Trace*, uint64_t>, PeriodicCosts> costs_;
  std::vector<RareWork> unsampled_;
};

}  // namespace perfcast::forecast
