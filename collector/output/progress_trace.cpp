#include "collector/output/progress_trace.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "collector/profile/traces.h"
#include "instrument/trace/feature_names.h"
#include "instrument/trace/module.h"

namespace perfcast::collector {
namespace {

using trace::Record;

// A snapshot lasts when the run has grown by this part since the last that did: about 350 in a week.
constexpr uint64_t progress_growth_divisor = 16;
// The file is written each time the run has grown by a fiftieth, within these limits.
constexpr uint64_t write_growth_divisor = 50;
constexpr uint64_t shortest_write_pause_ns = 10'000'000;
constexpr uint64_t longest_write_pause_ns = 5'000'000'000;

struct ProgressFeature {
  trace::Quantity quantity;
  trace::Kind kind;
  trace::Role role;
};

constexpr std::array<ProgressFeature, 4> progress_features{{
    {trace::Quantity::itself, trace::Kind::loop, trace::Role::none},
    {trace::Quantity::entries, trace::Kind::loop, trace::Role::entries},
    {trace::Quantity::cursor, trace::Kind::value, trace::Role::cursor},
    {trace::Quantity::bound, trace::Kind::value, trace::Role::bound},
}};

}  // namespace

ProgressTrace::ProgressTrace(const std::filesystem::path& folder, ProgressPattern pattern,
                             uint64_t started_ns_since_1970)
    : pattern_(std::move(pattern)) {
  values_[bound] = pattern_.total();
  writer_.start(folder.c_str(), no_rank, started_ns_since_1970);
  writer_.begin(Record::process);
  writer_.integer(started_ns_since_1970);
  writer_.integer(0);
  writer_.text(trace::output_program);
  writer_.end();
  for (size_t id = 0; id < ids; ++id) {
    writer_.begin(Record::feature);
    writer_.integer(id);
    writer_.integer(static_cast<uint64_t>(progress_features[id].kind));
    writer_.integer(static_cast<uint64_t>(progress_features[id].role));
    writer_.integer(0);
    writer_.text(feature_name(trace::output_loop, progress_features[id].quantity).c_str());
    writer_.text("");
    writer_.end();
  }
  writer_.flush(writer_.pending_bytes());
}

// A position that falls back is mostly that of a slower rank. A new pass goes back to near the start,
// after the last one has come most of its way or with another total.
bool ProgressTrace::starts_again(double position, std::optional<double> total) const {
  if (!values_[bound] || is_falling() || position >= *values_[cursor]) return false;
  if (total && total != values_[bound]) return true;
  constexpr double near_start = 0.1;
  return *values_[cursor] > *values_[bound] / 2 &&
         position <= std::max(first_position_, near_start * *values_[bound]);
}

void ProgressTrace::take(const ProgressMatch& match) {
  has_matched_ = true;
  const std::optional<double> position = pattern_.counts() ? static_cast<double>(steps_ + 1) : match.position;
  const std::optional<double> total = pattern_.total() ? std::nullopt : match.total;
  const bool enters = position && (steps_ == 0 || starts_again(*position, total));
  if (total) values_[bound] = total;
  if (!position) return;
  if (enters) {
    values_[entries] = values_[entries].value_or(0) + 1;
    first_position_ = *position;
  } else if (is_falling() ? *position >= *values_[cursor] : *position <= *values_[cursor]) {
    return;
  }
  values_[cursor] = position;
  values_[loop] = static_cast<double>(++steps_);
  step_ns_ = std::max(match.printed_ns, step_ns_ + 1);
  const bool ticks = std::has_single_bit(steps_);
  if (ticks) {
    writer_.begin(Record::tick);
    writer_.integer(step_ns_);
    writer_.integer(loop);
    writer_.integer(steps_);
    writer_.end();
  }
  is_unwritten_ = true;
  is_provisional_ = !ticks && step_ns_ <= lasting_ns_ + lasting_ns_ / progress_growth_divisor;
  if (is_provisional_) return;
  write_snapshot();
  lasting_ns_ = step_ns_;
}

void ProgressTrace::write_snapshot() {
  writer_.begin(Record::snapshot);
  writer_.integer(step_ns_);
  for (size_t id = 0; id < ids && values_[id]; ++id) {
    writer_.integer(id == 0 ? 0 : 1);
    writer_.number(*values_[id]);
  }
  writer_.end();
}

bool ProgressTrace::refresh(uint64_t now_ns) {
  if (!is_unwritten_ || now_ns < next_write_ns_) return is_unwritten_;
  const size_t lasting = writer_.pending_bytes();
  if (is_provisional_) write_snapshot();
  writer_.flush(lasting);
  next_write_ns_ =
      now_ns + std::clamp(now_ns / write_growth_divisor, shortest_write_pause_ns, longest_write_pause_ns);
  is_unwritten_ = false;
  return false;
}

void ProgressTrace::finish() {
  if (is_provisional_) write_snapshot();
  if (steps_ == 0) {
    writer_.begin(Record::note);
    writer_.text(has_matched_ ? "the first group of --progress never held a number"
                              : "--progress matched nothing in the job's output");
    writer_.end();
  }
  writer_.begin(Record::end);
  writer_.end();
  writer_.flush(writer_.pending_bytes());
}

}  // namespace perfcast::collector
