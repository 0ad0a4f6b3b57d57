#include "collector/output/status_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace perfcast::collector {
namespace {

// A job that moves the cursor up or to a place, as stacked bars do, has the screen until it has not for this
// long.
constexpr double steering_seconds = 60;
// A bar that is redrawn for hours never ends its line. After this long a line of ours goes between two
// drawings.
constexpr double bar_patience_seconds = 10;
constexpr size_t tab_columns = 8;

bool steers_cursor(std::string_view sequence) {
  const std::string_view finals = sequence[1] == '[' ? "ABEFHfdrsu" : sequence.size() == 2 ? "78DEM" : "";
  return finals.find(sequence.back()) != std::string_view::npos;
}

bool switches_screen(std::string_view sequence) {
  sequence.remove_suffix(1);
  return sequence == "\033[?1049" || sequence == "\033[?1047" || sequence == "\033[?47";
}

}  // namespace

void StatusLine::keep(std::string status) {
  is_stale_ |= status != status_;
  status_ = std::move(status);
}

void StatusLine::say(std::string_view line, double now) {
  if (waiting_.empty()) waiting_since_ = now;
  waiting_.append(line).push_back('\n');
}

bool StatusLine::job_has_screen(double now) const {
  return on_terminal_ && (on_other_screen_ || now < steered_until_);
}

void StatusLine::follow(char byte, double now) {
  const Escapes::Byte kind = escapes_.take(byte);
  if (kind == Escapes::Byte::last) {
    if (switches_screen(escapes_.sequence())) {
      on_other_screen_ = byte == 'h';
    } else if (!on_other_screen_ && steers_cursor(escapes_.sequence())) {
      steered_until_ = now + steering_seconds;
    }
  }
  // In a log a colour code is part of its line. On a terminal it leaves an empty line empty.
  if (kind != Escapes::Byte::text) {
    line_is_empty_ &= on_terminal_;
    return;
  }
  const int leading_ones = std::countl_one(static_cast<unsigned char>(byte));
  unfinished_bytes_ = std::max((leading_ones == 1 ? unfinished_bytes_ : leading_ones) - 1, 0);
  line_is_empty_ = byte == '\n' || (byte == '\r' && line_is_empty_ && on_terminal_);
  is_bar_ = byte == '\r' || (is_bar_ && byte != '\n');
  if (byte == '\n' || byte == '\r') {
    column_ = 0;
  } else if (byte == '\t') {
    column_ += tab_columns - column_ % tab_columns;
  } else if (leading_ones != 1) {
    ++column_;
  }
}

std::string StatusLine::wipe() {
  const Place place = std::exchange(drawn_, Place::nowhere);
  return place == Place::here ? "\033[K" : place == Place::below ? "\0337\033[B\033[2K\0338" : "";
}

std::string StatusLine::pass(std::string_view bytes, double now) {
  std::string text = wipe();
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (!waiting_.empty() && !escapes_.is_inside() && !job_has_screen(now)) {
      const bool redraws = is_bar_ && bytes[i] == '\r' && i + 1 < bytes.size() && bytes[i + 1] != '\n';
      const bool is_redrawn = redraws || (is_bar_ && column_ == 0 && bytes[i] != '\n');
      if (line_is_empty_ || (is_redrawn && now - waiting_since_ >= bar_patience_seconds)) {
        text.append(bytes.substr(0, i))
            .append(line_is_empty_ ? "" : "\n")
            .append(std::exchange(waiting_, {}));
        bytes.remove_prefix(std::exchange(i, 0));
      }
    }
    follow(bytes[i], now);
  }
  return text.append(bytes);
}

std::string StatusLine::idle(size_t columns, double now) {
  if (escapes_.is_inside() || unfinished_bytes_ > 0 || job_has_screen(now)) return {};
  std::string text;
  if (line_is_empty_ && !waiting_.empty()) text = wipe() + std::exchange(waiting_, {});
  if (!on_terminal_ || columns == 0 || (drawn_ != Place::nowhere && !is_stale_)) return text;
  text += wipe();
  is_stale_ = false;
  // Any other unfinished line may be a prompt. At the right edge, moving the cursor would cancel its wrap.
  if (status_.empty() || (!line_is_empty_ && (!is_bar_ || (column_ > 0 && column_ % columns == 0))))
    return text;
  drawn_ = line_is_empty_ ? Place::here : Place::below;
  // Down and up again scrolls if need be. Saving the cursor saves the job's colours too. With wrapping off,
  // a status that is too long is cut.
  return fmt::format("{}{}\033[m\033[?7l{}\033[?7h\0338", text,
                     line_is_empty_ ? "\0337" : "\033D\033M\0337\033[B\r", status_);
}

std::string StatusLine::finish() {
  status_.clear();
  const std::string text = wipe();
  return waiting_.empty() ? text : text + (line_is_empty_ ? "" : "\n") + std::exchange(waiting_, {});
}

}  // namespace perfcast::collector
