// A trace by what its features mean, so that no reader need take their names apart.
#pragma once

#include <array>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "instrument/trace/feature_names.h"
#include "instrument/trace/reader.h"

namespace perfcast::trace {

// Where a count comes from.
enum class CountSource : uint8_t { code, output, mpi, gpu };

// In these three, a series is null where the trace lacks it. Quantity says what each holds.
struct ExitComparison {
  const Series* cursor = nullptr;
  const Series* bound = nullptr;
};

struct LoopSeries {
  CountSource source = CountSource::code;
  const Series* count = nullptr;  // never null; has the loop's name, place and ticks
  const Series* entries = nullptr;
  const Series* trips = nullptr;
  const Series* flags = nullptr;
  std::array<ExitComparison, most_exits> exits;
};

// An MPI function or a GPU's kernel.
struct Call {
  CountSource source = CountSource::mpi;
  std::string_view name;
  const Series* count = nullptr;  // never null
  const Series* seconds = nullptr;

  // Its count is that of the waiting, and not of the work.
  bool polls() const;
};

// A test such as `step % interval == 0` or `step == warm_up`, with its dividend and divisor or its two sides.
struct TestSeries {
  std::string_view name;
  const Series* first = nullptr;  // neither is null
  const Series* second = nullptr;
  bool is_remainder = false;
};

// A comparison by which a function chooses its result, as `converged()` does.
struct ResultTest {
  const Series* count = nullptr;  // none is null
  ExitComparison sides;
};

// It points into the trace, which must outlive it.
class TraceView {
 public:
  explicit TraceView(const Trace& process);
  explicit TraceView(Trace&&) = delete;

  const Trace& process() const { return process_; }
  const std::vector<LoopSeries>& loops() const { return loops_; }
  const std::vector<Call>& calls() const { return calls_; }
  const std::vector<TestSeries>& tests() const { return tests_; }
  const std::vector<ResultTest>& result_tests() const { return result_tests_; }
  const std::vector<PlaceTime>& places() const { return process_.places; }

  // An inline function has a series in each file that uses it. This is the one that changed last.
  const Series* find(std::string_view feature) const;
  // The iterations of all loops together.
  double iterations_at(double seconds) const;
  // When it was first seen to have started MPI, or 0.
  double ready_at() const;

 private:
  const Trace& process_;
  std::unordered_map<std::string_view, const Series*> by_name_;
  std::vector<LoopSeries> loops_;
  std::vector<Call> calls_;
  std::vector<TestSeries> tests_;
  std::vector<ResultTest> result_tests_;
};

inline bool is_output(const Trace& process) { return process.program == output_program; }
inline bool is_instrumented(const Trace& process) { return !process.sources.empty(); }
inline double last_snapshot(const Trace& process) {
  return process.snapshots.empty() ? 0 : process.snapshots.back();
}

// It grows with the work that is done: iterations, branches, calls, launches or bytes, but no time.
bool counts_work(const Series& series);
// It says what work is to be done: a variable, a loop's bound or a kernel's size.
bool describes_work(const Series& series);

}  // namespace perfcast::trace
