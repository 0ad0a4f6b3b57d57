#include "scheduler/logs/sacct/record.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/number.h"
#include "slurm/times.h"

namespace perfcast::scheduler {
namespace {

// Above any real count of CPUs, minutes or seconds, and safe to multiply by a time.
constexpr double largest_count = 1e9;

// Fixed-width output ends what it has cut short with this.
constexpr char cut_mark = '+';

// sacct shortens 2048 to "2K" unless it is given --noconvert.
std::optional<int64_t> parse_count(std::string_view text) {
  const int64_t unit = text.ends_with('K') ? 1 << 10 : text.ends_with('M') ? 1 << 20 : 1;
  const double count = base::parse_number(text.substr(0, text.size() - (unit > 1))).value_or(-1) * unit;
  if (count < 0 || count > largest_count) return std::nullopt;
  return std::llround(count);
}

struct TresCounts {
  int64_t cpus = 0;
  int64_t nodes = 0;
  int64_t gpus = 0;
};

// "cpu=4,gres/gpu:a100=2,gres/gpu=2,node=1". GPUs may be there in all, by type, or both.
TresCounts parse_tres(std::string_view text) {
  TresCounts resources;
  int64_t typed_gpus = 0;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    const std::string_view name = item.substr(0, item.find('='));
    const int64_t count = parse_count(item.substr(item.find('=') + 1)).value_or(0);
    if (name == "cpu") resources.cpus = count;
    if (name == "node") resources.nodes = count;
    if (name == "gres/gpu") resources.gpus = count;
    if (name.starts_with("gres/gpu:")) typed_gpus += count;
  }
  resources.gpus = std::max(resources.gpus, typed_gpus);
  return resources;
}

TresCounts resources_of(const SacctRecord& record) {
  TresCounts resources = parse_tres(record.alloc_tres);
  if (resources.cpus == 0) resources.cpus = parse_count(record.ncpus).value_or(0);
  if (resources.cpus == 0) resources.cpus = parse_count(record.req_cpus).value_or(0);
  if (resources.nodes == 0) resources.nodes = parse_count(record.nnodes).value_or(0);
  return resources;
}

std::optional<Seconds> limit_of(const SacctRecord& record) {
  if (const auto minutes = parse_count(record.timelimit_raw)) return *minutes * minute;
  const std::string& text = record.timelimit.empty() ? record.timelimit_raw : record.timelimit;
  if (!text.ends_with(cut_mark)) return slurm::parse_limit(text);
  if (text.starts_with("Partition")) return no_limit;
  // Limits are whole minutes, so "10-00:00:+" and "365-00:00+" have lost only zeros.
  const size_t colon = text.find(':');
  return colon == std::string::npos ? std::nullopt : slurm::parse_limit(text.substr(0, colon + 3) + ":00");
}

std::optional<Seconds> elapsed_of(const SacctRecord& record) {
  const auto raw = parse_count(record.elapsed_raw);
  return raw ? raw : slurm::parse_elapsed(record.elapsed);
}

bool is_any(std::string_view state, std::initializer_list<std::string_view> states) {
  return std::ranges::any_of(states, [&](std::string_view start) { return state.starts_with(start); });
}

bool is_unset(std::string_view moment) { return moment == "Unknown" || moment == "None" || moment == "0"; }

// A cut id may have lost its dot, but only a step has neither user nor limit.
bool is_step(const SacctRecord& record) {
  const std::string& id = record.id();
  return id.find('.') != std::string::npos || (id.ends_with(cut_mark) && record.user.empty() &&
                                               record.timelimit.empty() && record.timelimit_raw.empty());
}

// Fills in the job's times, or gives the reason why the record has none.
const char* read_times(const SacctRecord& record, Job& job) {
  if (is_any(record.state, {"REQUEUE", "RESIZING"})) return "an attempt that was requeued or resized";
  if (is_unset(record.start) || record.state.starts_with("PENDING")) return "not started";
  if (is_unset(record.end) || is_any(record.state, {"RUNNING", "SUSPENDED"})) return "still running";
  const auto submit = slurm::parse_moment(record.submit);
  const auto start = slurm::parse_moment(record.start);
  const auto end = slurm::parse_moment(record.end);
  auto elapsed = elapsed_of(record);
  if (!submit || !start || (!end && (!record.end.empty() || !elapsed))) {
    return "a time that is neither like 2026-01-31T23:59:00 nor seconds since 1970";
  }
  // Local times run back by an hour when summer time ends.
  if (*start < *submit - hour || end.value_or(*start) < *start - hour) return "times out of order";
  if (!elapsed) elapsed = *end - *start - slurm::parse_elapsed(record.suspended).value_or(0);
  if (*elapsed <= 0) return "no run time";
  job.request = limit_of(record).value_or(0);
  if (job.request <= 0) return "no time limit";
  job.submit = *submit;
  job.start = std::max(*start, *submit);
  job.held = std::clamp(slurm::parse_moment(record.eligible).value_or(0), job.submit, job.start) - job.submit;
  job.end = std::max(end.value_or(0), job.start + *elapsed);
  job.run = std::min(*elapsed, job.request);
  return nullptr;
}

}  // namespace

EndState ending_of(std::string_view state) {
  if (state.starts_with("COMPLETED")) return EndState::completed;
  if (state.starts_with("TIMEOUT")) return EndState::timed_out;
  if (is_any(state, {"CANCELLED", "PREEMPTED", "DEADLINE"})) return EndState::cancelled;
  return is_any(state, {"FAILED", "OUT_OF_ME", "NODE_FAIL", "BOOT_FAIL"}) ? EndState::failed
                                                                          : EndState::unknown;
}

int64_t gpus_in(std::string_view tres) { return parse_tres(tres).gpus; }

bool is_job_id(std::string_view text) {
  const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789"));
  return digits > 0 && text.find(' ') == std::string_view::npos &&
         (digits == text.size() || text[digits] == '_' || text[digits] == '+' || text[digits] == '.');
}

bool may_hold(SacctField field, std::string_view text) {
  using R = SacctRecord;
  const auto is = [&](std::initializer_list<SacctField> fields) {
    return std::ranges::count(fields, field) > 0;
  };
  if (is({&R::job_id, &R::job_id_raw})) return !text.empty() && text.find(' ') == std::string_view::npos;
  if (text.empty()) return true;
  if (is({&R::submit, &R::eligible, &R::start, &R::end})) return is_unset(text) || slurm::parse_moment(text);
  if (is({&R::ncpus, &R::req_cpus, &R::nnodes, &R::elapsed_raw})) return parse_count(text).has_value();
  if (is({&R::timelimit, &R::timelimit_raw, &R::elapsed, &R::suspended}))
    return text == "INVALID" || slurm::parse_limit(text) || parse_count(text);
  if (field == &R::state) return text.front() >= 'A' && text.front() <= 'Z';
  if (field == &R::alloc_tres) return text.find('=') != std::string_view::npos;
  return field == &R::job_name || text.find(' ') == std::string_view::npos;
}

bool is_aligned(const SacctRecord& record) {
  using R = SacctRecord;
  const auto is_sound = [&](SacctField field) { return may_hold(field, record.*field); };
  return !record.submit.empty() &&
         std::ranges::all_of(std::array{&R::submit, &R::start, &R::end, &R::ncpus, &R::nnodes}, is_sound) &&
         (is_step(record) || limit_of(record));
}

void add_sacct_record(const SacctRecord& record, size_t line, JobLog& log) {
  if (is_step(record)) return;
  const bool has_id =
      !record.job_id.empty() && (!record.job_id.ends_with(cut_mark) || record.job_id_raw.empty());
  const TresCounts resources = resources_of(record);
  Job job = {.id = has_id ? record.job_id : record.job_id_raw,
             .user = record.user.empty() ? record.uid : record.user,
             .name = record.job_name,
             .partition = record.partition,
             .qos = record.qos,
             .procs = resources.cpus,
             .nodes = resources.nodes,
             .gpus = resources.gpus,
             .ending = ending_of(record.state),
             .line = line};
  if (const char* reason = read_times(record, job)) return log.skip(reason, line);
  if (job.procs <= 0) return log.skip("no size", line);
  log.tres_cut |= record.alloc_tres.ends_with(cut_mark);
  log.jobs.push_back(std::move(job));
}

}  // namespace perfcast::scheduler
