#include "cli/models/probe_status.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/duration.h"
#include "cli/output.h"

namespace perfcast::cli {
namespace {

constexpr double first_terminal_seconds = 2;
constexpr double first_log_seconds = 15;
constexpr const char* wipe_line = "\r\x1b[K";

class ProbeStatus {
 public:
  explicit ProbeStatus(double longest_seconds) : longest_seconds_(longest_seconds) {}
  ~ProbeStatus() { wipe(); }
  ProbeStatus(const ProbeStatus&) = delete;
  ProbeStatus& operator=(const ProbeStatus&) = delete;

  void show(double seconds, const std::string& place) {
    if (seconds < (on_terminal_ ? first_terminal_seconds : next_line_)) return;
    const std::string line =
        printable(fmt::format("perfcast: probing for {:.0f}s of at most {}{}{}", seconds,
                              base::format_duration(longest_seconds_), place.empty() ? "" : ", at ", place));
    next_line_ = 2 * seconds;
    winsize size{};
    if (!on_terminal_) {
      std::fprintf(stderr, "%s\n", line.c_str());
    } else if (tcgetpgrp(STDERR_FILENO) == getpgrp() && ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) {
      std::fprintf(stderr, "%s%.*s", wipe_line, size.ws_col > 0 ? size.ws_col - 1 : -1, line.c_str());
      is_shown_ = true;
    }
  }

  void wipe() {
    if (std::exchange(is_shown_, false)) std::fputs(wipe_line, stderr);
  }

 private:
  double longest_seconds_;
  bool on_terminal_ = isatty(STDERR_FILENO);
  bool is_shown_ = false;
  double next_line_ = first_log_seconds;
};

}  // namespace

forecast::Probed probe_with_status(const models::Model* model, forecast::ProbeOptions options) {
  ProbeStatus status(options.seconds_in_all());
  options.tell = [&status, also = options.tell](double seconds, const std::string& place) {
    if (also) also(seconds, place);
    status.show(seconds, place);
  };
  return forecast::probe(model, options, [&](const std::string& sentence) {
    status.wipe();
    warn(sentence);
  });
}

}  // namespace perfcast::cli
