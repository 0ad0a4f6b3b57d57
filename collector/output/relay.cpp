#include "collector/output/relay.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <csignal>
#include <set>

#include "base/held_signals.h"
#include "base/run.h"
#include "collector/output/pager_keys.h"
#include "collector/output/progress_trace.h"
#include "collector/output/status_line.h"

namespace perfcast::collector {
namespace {

// Drawing the status between the lines of a burst would only flicker.
constexpr int quiet_ms = 20;
// How soon a mode that the job sets in silence reaches the real terminal.
constexpr int terminal_poll_ms = 100;
// The most that a pipe holds. Reading on would never end where the job has left a busy child behind.
constexpr size_t most_held_bytes = 1 << 20;
constexpr size_t unknown_columns = 80;

// Whoever reads a pipe that we were left must see its end when the job's own processes close it.
void close_all_but(const std::set<int>& kept) {
  std::vector<int> open;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    open.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : open) {
    if (!kept.contains(descriptor)) close(descriptor);
  }
}

base::Descriptor terminal_signals() {
  sigset_t signals = base::every_signal();
  sigdelset(&signals, SIGTTOU);  // With `stty tostop`, output from the background stops the job.
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  signals = base::signal_set({SIGWINCH, SIGTSTP, SIGCONT});
  return base::Descriptor(signalfd(-1, &signals, SFD_NONBLOCK));
}

class OutputRelay {
 public:
  explicit OutputRelay(RelayPlan plan)
      : channels_(std::move(plan.channels)),
        socket_(std::move(plan.socket)),
        copy_(std::move(plan.copy)),
        progress_(plan.progress),
        trace_folder_(plan.trace_folder) {
    std::set<int> kept = {socket_.get(), copy_.get(), signals_.get()};
    for (OutputChannel& channel : channels_) {
      channel.close_job_end();
      kept.insert({channel.source(), channel.destination()});
    }
    close_all_but(kept);
    keys_.emplace(channels_.back());
    if (plan.has_status) status_.emplace(channels_.back().is_terminal());
    if (!plan.progress) return;
    start_trace();
    scanners_.assign(channels_.size(),
                     {*plan.progress, [this](const ProgressMatch& match) { trace_->take(match); }});
  }

  void run() {
    for (size_t i = 0; i < channels_.size(); ++i) {
      pollfd gone{channels_[i].destination(), 0};
      if (poll(&gone, 1, 0) > 0) close(i);
    }
    answer();
    for (int timeout_ms = terminal_poll_ms; socket_ || is_open();) {
      std::vector<pollfd> events = {{socket_.get(), POLLIN}, {signals_.get(), POLLIN}};
      for (const OutputChannel& channel : channels_)
        events.insert(events.end(), {{channel.source(), POLLIN}, {channel.destination(), 0}});
      events.push_back({keys_->are_wanted() ? channels_.back().destination() : -1, POLLIN});
      const bool is_quiet = poll(events.data(), events.size(), timeout_ms) == 0;
      if (events.back().revents && keys_->are_wanted()) keys_->pass();
      if (events[1].revents) take_signals();
      for (size_t i = 0; i < channels_.size(); ++i) {
        channels_[i].copy_modes();
        if (events[2 + 2 * i].revents) forward(i);
        if (events[3 + 2 * i].revents) pass_on_closing(i, false);
      }
      if (events[0].revents) take_request();
      if (status_ && (is_quiet || events[0].revents)) write_status(status_->idle(own_columns(), seconds()));
      const bool is_behind = trace_ && trace_->refresh(elapsed_ns());
      timeout_ms = !is_quiet ? quiet_ms : is_behind || has_terminal() ? terminal_poll_ms : -1;
    }
  }

 private:
  void start_trace() {
    start_ = std::chrono::steady_clock::now();
    trace_.emplace(trace_folder_, *progress_, static_cast<uint64_t>(base::seconds_since_1970() * 1e9));
  }

  uint64_t elapsed_ns() const {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
  }
  double seconds() const { return static_cast<double>(elapsed_ns()) * 1e-9; }
  bool is_open() const { return channels_.front().source() >= 0 || channels_.back().source() >= 0; }
  bool has_terminal() const { return channels_.front().is_terminal() || channels_.back().is_terminal(); }

  // 0 in the background, where the terminal is the shell's.
  size_t own_columns() const {
    const int terminal = channels_.back().destination();
    winsize size{};
    const pid_t foreground = tcgetpgrp(terminal);
    if (is_suspended_ || ioctl(terminal, TIOCGWINSZ, &size) != 0 ||
        (foreground > 0 && foreground != getpgrp()))
      return 0;
    return size.ws_col > 0 ? size.ws_col : unknown_columns;
  }

  void answer() const { send(socket_.get(), &lost_by_, sizeof lost_by_, MSG_NOSIGNAL); }

  void write_status(std::string_view text) const { write_all(channels_.back().destination(), text); }

  // Returns how many bytes there were.
  size_t forward(size_t index) {
    OutputChannel& channel = channels_[index];
    const ssize_t size = read(channel.source(), buffer_.data(), buffer_.size());
    if (size <= 0) {
      if (size == 0 || errno != EAGAIN) close(index);
      return 0;
    }
    const uint64_t now_ns = elapsed_ns();
    const std::string_view bytes(buffer_.data(), size);
    const int fault = status_ && index + 1 == channels_.size()
                          ? write_all(channel.destination(), status_->pass(bytes, seconds()))
                          : write_all(channel.destination(), bytes);
    if (trace_) scanners_[index].scan(bytes, now_ns);
    if (copy_) std::ignore = write(copy_.get(), bytes.data(), bytes.size());
    // No pipe can say that a disk is full, and SIGPIPE would end a job that might have gone on.
    if (fault == EPIPE || (fault != 0 && channel.is_terminal())) {
      pass_on_closing(index, true);
    } else if (fault != 0) {
      lost_by_ = fault;
    }
    return bytes.size();
  }

  // Its reader has gone, and the job learns that at its next write. One that has already written all may
  // never learn it.
  void pass_on_closing(size_t index, bool has_lost_bytes) {
    const OutputChannel& channel = channels_[index];
    if (channel.source() < 0) return;
    if (!channel.is_terminal() && (has_lost_bytes || channel.unread_bytes() > 0) && lost_by_ == 0 &&
        !channel.holds_up_a_writer())
      lost_by_ = EPIPE;
    close(index);
  }

  void flush(size_t index) {
    if (const int fault = channels_[index].flush(); fault != 0) lost_by_ = fault;
  }

  void close(size_t index) {
    if (status_ && index + 1 == channels_.size()) end_status();
    flush(index);
    channels_[index].copy_modes();
    channels_[index].close();
  }

  void end_status() {
    write_status(status_->finish());
    status_.reset();
  }

  void take_signals() {
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo == SIGWINCH) continue;
      is_suspended_ = signal.ssi_signo == SIGTSTP;
      if (status_ && is_suspended_) status_->forget();
    }
    bool is_resized = false;
    for (const OutputChannel& channel : channels_) is_resized |= channel.copy_size();
    if (is_resized)
      kill(0, SIGWINCH);  // The job got the terminal's own signal, but may have looked too early.
  }

  void take_request() {
    const ssize_t size = recv(socket_.get(), buffer_.data(), buffer_.size(), 0);
    if (size <= 0) return retire();
    const auto request = static_cast<RelayRequest>(buffer_[0]);
    const std::string text(buffer_.data() + 1, size - 1);
    if (request == RelayRequest::keep && status_) status_->keep(text);
    if (request == RelayRequest::say && status_) status_->say(text, seconds());
    if (request != RelayRequest::finish && request != RelayRequest::restart) return;
    for (size_t i = 0; i < channels_.size(); ++i) {
      for (size_t total = 0, more = 1; more > 0 && total <= most_held_bytes; total += more) more = forward(i);
      flush(i);
      channels_[i].copy_modes();
      if (trace_) scanners_[i].end_line();
    }
    if (trace_) trace_->finish();
    if (request == RelayRequest::restart) {
      if (trace_) start_trace();
      return;
    }
    if (status_) end_status();
    answer();
    retire();
  }

  // From here on it only passes bytes.
  void retire() {
    if (status_) end_status();
    trace_.reset();
    socket_ = base::Descriptor();
  }

  std::vector<OutputChannel> channels_;
  base::Descriptor socket_;
  base::Descriptor copy_;
  std::optional<ProgressPattern> progress_;
  std::filesystem::path trace_folder_;
  base::Descriptor signals_ = terminal_signals();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<PagerKeys> keys_;
  std::optional<StatusLine> status_;
  std::optional<ProgressTrace> trace_;
  std::vector<ProgressScanner> scanners_;  // one for each channel
  std::array<char, 1 << 16> buffer_{};
  bool is_suspended_ = false;
  int lost_by_ = 0;
};

}  // namespace

void relay_output(RelayPlan plan) {
  prctl(PR_SET_NAME, "perfcast-output");
  try {
    OutputRelay(std::move(plan)).run();
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace perfcast::collector
