#include "collector/printed/finder.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "base/run.h"

namespace perfcast::collector {
namespace {

// The job may fill every core. Of more output than this only a part is read, which takes 1% of a core or
// less.
constexpr double bytes_per_second = 256 << 10;
constexpr size_t longest_line = 1024;
// Logs are read, and processes looked for, each time the run has grown by these shares.
constexpr double reading_share = 0.005;
constexpr double shortest_reading_seconds = 0.05;
constexpr double looking_share = 0.15;
constexpr double shortest_looking_seconds = 0.25;
constexpr double longest_pause_seconds = 3;
// A look reads the state of every process on the node, and takes at most this share of the time.
constexpr double looking_cpu_share = 0.01;
// A job is starting while it takes in so many bytes within that time.
constexpr double starting_bytes = 2 << 20;
constexpr double starting_seconds = 3;

}  // namespace

void ProgressFinder::watch(pid_t ancestor, int output) {
  thread_ = std::jthread([this, ancestor, output](const std::stop_token& stop) {
    try {
      keep_reading(ancestor, output, stop);
    } catch (const std::exception&) {
      return;  // Its counters then stand still, and give no forecast.
    }
  });
}

void ProgressFinder::keep_reading(pid_t ancestor, int output, const std::stop_token& stop) {
  const double started = base::seconds_since_1970();
  std::array<char, 1 << 16> buffer{};
  pollfd copy{output, POLLIN};
  for (double next_look = 0, next_reading = 0; !stop.stop_requested();) {
    if (poll(&copy, 1, 1000 * shortest_reading_seconds) > 0) {
      const ssize_t size = read(output, buffer.data(), buffer.size());
      if (size == 0) copy.fd = -1;
      if (size > 0) take({buffer.data(), static_cast<size_t>(size)});
      std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Waking for each line would cost more.
    }
    const double now = base::seconds_since_1970();
    const auto is_due = [&](double& next, double share, double shortest) {
      if (now < next) return false;
      next = now + std::clamp(share * (now - started), shortest, longest_pause_seconds);
      return true;
    };
    if (is_due(next_look, looking_share, shortest_looking_seconds)) {
      const std::clock_t before = std::clock();
      look_at_processes(ancestor, now);
      const double cost = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
      next_look = std::max(next_look, now + cost / looking_cpu_share);
    }
    if (is_due(next_reading, reading_share, shortest_reading_seconds)) read_logs();
  }
}

void ProgressFinder::look_at_processes(pid_t ancestor, double now) {
  const std::vector<base::Process> processes = job_processes(ancestor);
  read_logs();
  logs_.look(processes, ancestor);
  double bytes = 0;
  std::map<pid_t, bool> met;
  const bool was_known =
      std::ranges::any_of(processes, [&](const base::Process& one) { return met_[one.id]; });
  std::optional<Running> found;
  for (const base::Process& process : processes) {
    bytes += bytes_taken_by(process.id);
    const std::vector<std::string> words = words_of(process.id);
    // A script has its own name only in the kernel's short form.
    const auto program = std::ranges::find_if(programs_, [&](const KnownProgram& one) {
      return !words.empty() && (one.is_started_as(words.front()) || one.is_started_as(process.name));
    });
    met[process.id] = program != programs_.end();
    if (met[process.id] && !was_known && !(found && found->total.amount))
      found = {&*program, total_in(*program, read_as_seen_by(process.id, program->input_of(words)), words)};
  }
  met_ = std::move(met);
  const std::scoped_lock lock(mutex_);
  if (found) {
    running_ = *found;
    for (auto& [log, stream] : streams_) stream.known[found->program].restart();
  }
  running_.is_silent &= std::ranges::any_of(met_, [](const auto& process) { return process.second; });
  if (std::abs(bytes - bytes_taken_) < starting_bytes) return;
  bytes_taken_ = bytes;
  grown_ = now;
}

void ProgressFinder::read_logs() {
  for (const auto& [name, bytes] : logs_.read_new()) scan(name, bytes);
}

void ProgressFinder::take(std::string_view bytes) { scan("", bytes); }

void ProgressFinder::scan(const std::string& log, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  const double now = base::seconds_since_1970();
  allowance_ =
      std::min(allowance_ + (now - std::exchange(allowed_at_, now)) * bytes_per_second, bytes_per_second);
  auto& [escapes, line, moves_up, known] = streams_[log];
  moves_up |= bytes.find("\033[A") != std::string_view::npos;
  if (static_cast<double>(bytes.size()) > allowance_) {
    line.clear();
    const size_t start =
        bytes.find_first_of("\r\n", bytes.size() - static_cast<size_t>(std::max(allowance_, 0.0)));
    bytes.remove_prefix(std::min(start, bytes.size()));
  }
  allowance_ -= static_cast<double>(bytes.size());
  const auto add = [&](char byte) {
    if (line.size() < longest_line) line += byte;
  };
  escapes.scan(bytes, add, [&] { read_line(log, std::exchange(line, ""), now, true); });
  // A bar ends its line only when it is drawn again.
  read_line(log, line, now, false);
}

void ProgressFinder::read_line(const std::string& log, std::string_view line, double now, bool is_whole) {
  if (line.empty()) return;
  if (is_whole) read_known(log, line, now);
  // More digits may follow.
  if (!is_whole) line = line.substr(0, line.find_last_not_of("0123456789.,") + 1);
  for (const Reading& reading : readings_in(line)) {
    if (is_whole || reading.total) counters_.take(reading, now).is_among_bars = streams_[log].moves_up;
  }
}

void ProgressFinder::read_known(const std::string& log, std::string_view line, double now) {
  const KnownProgram* program = running_.program;
  std::map<const KnownProgram*, KnownLines>& lines = streams_[log].known;
  std::optional<double> position;
  for (const KnownProgram& one : programs_) {
    const std::optional<double> own = lines[&one].take(one, line);
    if (&one == program && (log.empty() || is_named(log, one.log))) position = own;
    if (const auto total = number_in(line, one.printed_total)) printed_totals_[&one] = *total;
  }
  if (!position) return;
  running_.is_silent = false;
  if (printed_totals_.contains(program)) running_.total.amount = printed_totals_[program];
  if (running_.total.amount && !running_.last_position)
    running_.last_position = *running_.total.amount + (program->is_length ? *position : 0);
  PrintedCounter& counter =
      counters_.take({CounterKind::known, program->name, *position, running_.last_position}, now);
  counter.has_other_exit = lines[program].has_other_exit();
  if (!running_.total.unsure_line.empty())
    counter.doubt = fmt::format("its input has `{}`, which may add more steps", running_.total.unsure_line);
}

void ProgressFinder::forget() {
  const std::scoped_lock lock(mutex_);
  counters_ = {};
}

Printed ProgressFinder::printed() {
  const std::scoped_lock lock(mutex_);
  Printed found{counters_.all(), base::seconds_since_1970() - grown_ < starting_seconds};
  if (const KnownProgram* program = running_.program) {
    found.silent_program = running_.is_silent ? program->name : "";
    found.hint = program->hint;
  }
  return found;
}

}  // namespace perfcast::collector
