#include "report/wording.h"

#include <fmt/format.h>

#include "base/amount.h"
#include "base/duration.h"

namespace perfcast::report {

std::string clipped(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  while (most_bytes > 0 && (text[most_bytes] & 0xC0) == 0x80) --most_bytes;
  return std::string(text.substr(0, most_bytes)) + "…";
}

std::string amount_text(double value, Unit unit) {
  if (!std::isfinite(value)) return "";
  if (unit == Unit::fraction) return base::percent_text(value);
  if (unit == Unit::seconds)
    return value >= 1 && value < 10 ? fmt::format("{:.2f}s", value) : base::format_duration(value);
  return std::abs(value) >= 1e3 && std::abs(value) < 1e9 ? fmt::format("{:.0f}", value)
                                                         : fmt::format("{:.4g}", value);
}

std::string whole_text(size_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", whole_text(count / 1000), count % 1000);
}

std::string settings_text(const base::Params& params) {
  constexpr size_t longest_word = 60;
  std::string text;
  for (const auto& [name, value] : params) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", clipped(name, longest_word),
                        clipped(value, longest_word));
  }
  return clipped(text);
}

std::string input_text(const base::Run& run) {
  return run.params.empty() ? clipped(fmt::to_string(fmt::join(run.command, " ")))
                            : settings_text(run.params);
}

std::string run_text(const base::Run& run) { return fmt::format("run {:.8}: {}", run.id, input_text(run)); }

}  // namespace perfcast::report
