#include "scheduler/logs/job_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/input.h"
#include "scheduler/logs/log_stream.h"
#include "scheduler/logs/sacct/json.h"
#include "scheduler/logs/sacct/table.h"
#include "scheduler/logs/swf.h"

namespace perfcast::scheduler {
namespace {

// A saved log may open with a prompt, a banner or sacct's warnings.
constexpr size_t most_lines_before_header = 100;
// Years of a large site. The jobs then take about 5 GiB; as JSON with its steps, one takes kilobytes.
constexpr size_t most_logged_jobs = 20'000'000;
constexpr size_t most_log_bytes = size_t{32} << 30;
constexpr const char* take_less = "take a shorter period, or one partition";
// In which a text that is in memory is given out, as a file's is.
constexpr size_t text_block_bytes = 1 << 16;

void read_any_form(LogStream& stream, JobLog& log) {
  std::vector<size_t> passed_over;
  while (passed_over.size() < most_lines_before_header) {
    const std::string_view ahead = stream.peek();
    if (ahead.starts_with("\xFF\xFE") || ahead.starts_with("\xFE\xFF")) {
      throw base::BadInput(log.source + " is UTF-16", "convert it with: iconv -f UTF-16 -t UTF-8");
    }
    if (ahead.starts_with('{')) return read_sacct_json(stream, log);
    auto line = stream.next_line();
    if (!line) break;
    if (is_swf(*line)) {
      for (const size_t number : passed_over) log.skip("not 18 numbers", number);
      for (; line; line = stream.next_line()) add_swf_line(*line, stream.line(), log);
      return;
    }
    if (is_sacct_header(*line)) return read_sacct_table(*line, stream, log);
    passed_over.push_back(stream.line());
  }
  if (passed_over.empty()) throw base::BadInput(log.source + " is empty", sacct_advice());
  throw base::BadInput(fmt::format("{}:{}: this is neither SWF nor sacct's output with its header",
                                   log.source, passed_over[0]),
                       sacct_advice());
}

// Shorter ids come first, which orders numbers and an array's tasks as numbers.
auto order_of(const Job& job) {
  return std::tuple(job.submit, job.id.size(), std::string_view(job.id), job.start);
}

JobLog read_log(const std::string& source, const std::function<std::string_view()>& next_block) try {
  JobLog log = {.source = source};
  size_t bytes = 0;
  size_t jobs = 0;
  base::Barren barren;
  LogStream stream(source, [&](size_t lines_given) {
    if (std::exchange(jobs, log.jobs.size()) < log.jobs.size()) barren = {};
    const std::string_view block = next_block();
    bytes += block.size();
    if (bytes > most_log_bytes || jobs > most_logged_jobs) {
      throw base::BadInput(fmt::format("{} holds more than {} jobs or {} GiB, the limits for a log", source,
                                       most_logged_jobs, most_log_bytes >> 30),
                           take_less);
    }
    barren.add(lines_given, block.size(), source);
    return block;
  });
  read_any_form(stream, log);
  const auto before = [](const Job& a, const Job& b) { return order_of(a) < order_of(b); };
  if (!std::ranges::is_sorted(log.jobs, before)) std::ranges::stable_sort(log.jobs, before);
  // A job that spans the end of a month is in both months' output. Ids that were cut short prove nothing.
  std::tuple<Seconds, std::string, Seconds> last;
  log.skip_jobs([&](const Job& job) {
    const auto previous = std::exchange(last, {job.submit, job.id, job.start});
    return previous == last && !job.id.ends_with('+') ? "listed twice" : nullptr;
  });
  return log;
} catch (const std::bad_alloc&) {
  throw base::BadInput(source + " holds more jobs than fit in memory", take_less);
}

}  // namespace

void JobLog::skip(std::string_view reason, size_t line) {
  auto found = std::ranges::find(skipped, reason, &Skipped::reason);
  if (found == skipped.end()) found = skipped.insert(found, {std::string(reason), 0, line});
  ++found->rows;
  found->first_line = std::min(found->first_line, line);
}

size_t JobLog::skipped_rows() const {
  size_t rows = 0;
  for (const Skipped& group : skipped) rows += group.rows;
  return rows;
}

void JobLog::skip_jobs(const std::function<const char*(const Job&)>& reason) {
  std::erase_if(jobs, [&](const Job& job) {
    const char* const why = reason(job);
    if (why) skip(why, job.line);
    return why != nullptr;
  });
}

void JobLog::require_jobs() const {
  if (!jobs.empty()) return;
  if (skipped.empty()) throw base::BadInput(source + " lists no jobs", sacct_advice());
  const Skipped& most = *std::ranges::max_element(skipped, {}, &Skipped::rows);
  throw base::BadInput(fmt::format("{}:{}: no job can be used; the reason for {} of {} rows: {}", source,
                                   most.first_line, most.rows, skipped_rows(), most.reason),
                       sacct_advice());
}

std::string sacct_advice() {
  return fmt::format("write a log with: sacct -a -X -P -S now-90days --format={}", sacct_columns);
}

JobLog read_job_log(const std::string& path) {
  base::Input input(path);
  return read_log(input.name(), [&] { return input.next_block(); });
}

JobLog parse_job_log(std::string_view text, const std::string& source) {
  return read_log(source, [&] {
    const std::string_view block = text.substr(0, text_block_bytes);
    text.remove_prefix(block.size());
    return block;
  });
}

}  // namespace perfcast::scheduler
