#include "forecast/running/checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/duration.h"
#include "base/error.h"
#include "base/text.h"

namespace perfcast::forecast {
namespace {

constexpr std::array checkpoint_signals{SIGUSR1, SIGUSR2, SIGTERM, SIGINT, SIGHUP,
                                        SIGQUIT, SIGALRM, SIGURG,  SIGXCPU};
// Most programs finish their step before they save, and saving a node's memory takes minutes.
constexpr double usual_lead_seconds = 600;
constexpr double usual_lead_share = 0.1;  // of a short limit

}  // namespace

Checkpoint parse_checkpoint(std::string_view text) {
  const size_t at = text.find('@');
  const std::string name = base::in_lower_case(base::trimmed(text.substr(0, at)));
  const auto* known = std::ranges::find_if(checkpoint_signals, [&](int signal) {
    const std::string own = base::in_lower_case(sigabbrev_np(signal));
    return name == own || name == "sig" + own || name == std::to_string(signal);
  });
  if (known == checkpoint_signals.end()) {
    throw base::BadInput(
        fmt::format("--checkpoint-signal: '{}' is not a signal that a job can save its state on",
                    text.substr(0, at)),
        name.starts_with("b:")
            ? "leave out B:, as a script with a trap gets the signal anyway"
            : "give USR1, USR2, TERM, INT, HUP, QUIT, ALRM, URG or XCPU, such as USR1@10m");
  }
  Checkpoint checkpoint{*known};
  if (at == std::string_view::npos) return checkpoint;
  try {
    checkpoint.lead_seconds = base::parse_duration(text.substr(at + 1));
  } catch (const base::BadInput& fault) {
    throw base::BadInput(fmt::format("--checkpoint-signal: {}", fault.what()), fault.fix());
  }
  if (checkpoint.lead_seconds <= 0.0)
    throw base::BadInput("--checkpoint-signal: the lead must be above zero",
                         "give the time that saving takes, such as USR1@10m");
  return checkpoint;
}

std::string signal_text(int signal) { return fmt::format("SIG{}", sigabbrev_np(signal)); }

bool is_lead_too_long(const Checkpoint& checkpoint, const collector::TimeLimit& limit) {
  return checkpoint.lead_seconds >= limit.given;
}

double checkpoint_moment(const Checkpoint& checkpoint, const collector::TimeLimit& limit) {
  const double usual = std::min(usual_lead_seconds, usual_lead_share * limit.given);
  return limit.seconds -
         (is_lead_too_long(checkpoint, limit) ? usual : checkpoint.lead_seconds.value_or(usual));
}

double lead_after(const Checkpoint& checkpoint, double work_seconds) {
  return checkpoint.lead_seconds.value_or(
      std::min(usual_lead_seconds, work_seconds * usual_lead_share / (1 - usual_lead_share)));
}

bool will_surely_finish(const std::optional<Interval>& whole, double elapsed,
                        const collector::TimeLimit& limit) {
  return whole && elapsed + with_limit_margin(*whole + -elapsed).limit <= limit.seconds;
}

}  // namespace perfcast::forecast
