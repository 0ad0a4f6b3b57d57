#include "scheduler/logs/swf.h"

#include <array>
#include <cmath>

#include "base/number.h"
#include "base/text.h"
#include "scheduler/logs/log_stream.h"

namespace perfcast::scheduler {
namespace {

// Fields, from 0.
enum : size_t {
  id = 0,
  submit = 1,
  wait = 2,
  run = 3,
  procs_given = 4,
  procs_asked = 7,
  request = 8,
  status = 10,
  user = 11,
  executable = 13,
  queue = 14,
  partition = 15,
  field_count = 18
};

// Above any real time or size, and safe to add up.
constexpr double largest_number = 1e11;

using Numbers = std::array<int64_t, field_count>;

std::optional<int64_t> parse_whole(std::string_view word) {
  const auto number = base::parse_number(word);
  if (!number || std::abs(*number) > largest_number) return std::nullopt;
  return std::llround(*number);
}

std::optional<Numbers> parse_numbers(const std::vector<std::string_view>& words) {
  if (words.size() < field_count) return std::nullopt;
  Numbers numbers{};
  for (const size_t field : {id, submit, wait, run, procs_given, procs_asked, request, status}) {
    const auto number = parse_whole(words[field]);
    if (!number) return std::nullopt;
    numbers[field] = *number;
  }
  return numbers;
}

void read_comment(std::string_view comment, JobLog& log) {
  const size_t colon = comment.find(':');
  if (colon == std::string_view::npos) return;
  const std::string_view key = base::trimmed(comment.substr(0, colon));
  const auto words = words_of(comment.substr(colon + 1));
  if (key == "MaxProcs" && !words.empty())
    log.max_procs = std::max<int64_t>(0, parse_whole(words[0]).value_or(0));
}

EndState ending_of(int64_t code) {
  if (code == 0) return EndState::failed;
  if (code == 1) return EndState::completed;
  return code == 5 ? EndState::cancelled : EndState::unknown;
}

}  // namespace

bool is_swf(std::string_view line) {
  return base::trimmed(line).starts_with(';') || parse_numbers(words_of(line));
}

void add_swf_line(std::string_view line, size_t number, JobLog& log) {
  line = base::trimmed(line);
  if (line.empty()) return;
  if (line.starts_with(';')) return read_comment(line.substr(1), log);
  const std::vector<std::string_view> words = words_of(line);
  const auto parsed = parse_numbers(words);
  if (!parsed) return log.skip("not 18 numbers", number);
  const Numbers& numbers = *parsed;
  const int64_t procs = numbers[procs_asked] > 0 ? numbers[procs_asked] : numbers[procs_given];
  if (numbers[submit] < 0) return log.skip("no submit time", number);
  if (numbers[run] <= 0) return log.skip("no run time", number);
  if (procs <= 0) return log.skip("no size", number);
  if (numbers[request] <= 0) return log.skip("no time limit", number);

  const auto text = [&](size_t field) { return std::string(words[field] == "-1" ? "" : words[field]); };
  const Seconds start = numbers[submit] + std::max<Seconds>(0, numbers[wait]);
  log.jobs.push_back({.id = std::string(words[id]),
                      .user = text(user),
                      .name = text(executable),
                      .partition = text(partition),
                      .qos = text(queue),
                      .submit = numbers[submit],
                      .request = numbers[request],
                      .procs = procs,
                      .start = start,
                      .end = start + numbers[run],
                      .run = std::min(numbers[run], numbers[request]),
                      .ending = ending_of(numbers[status]),
                      .wait_logged = numbers[wait] >= 0,
                      .procs_given = numbers[procs_given],
                      .line = number});
}

}  // namespace perfcast::scheduler
