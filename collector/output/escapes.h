// Tells a terminal's escape sequences (ECMA-48) from the text around them, a byte at a time.
#pragma once

#include <string>
#include <string_view>

namespace perfcast::collector {

class Escapes {
 public:
  enum class Byte { text, inside, last };

  Byte take(char byte) {
    if (sequence_.empty() || done_) {
      done_ = byte != escape;
      if (done_) return Byte::text;
      sequence_.assign(1, byte);
      return Byte::inside;
    }
    // In binary output, a stray escape must not swallow the lines after it.
    done_ = byte == '\n' || sequence_.size() > longest_sequence;
    if (done_) return Byte::text;
    done_ = is_last(byte);
    sequence_ += byte;
    return done_ ? Byte::last : Byte::inside;
  }

  // Splits the text among these bytes into lines. A carriage return ends one too.
  void scan(std::string_view bytes, const auto& add_to_line, const auto& end_line) {
    for (const char byte : bytes) {
      if (take(byte) != Byte::text || byte == '\b') continue;
      byte == '\n' || byte == '\r' ? end_line() : add_to_line(byte);
    }
  }

  bool is_inside() const { return !done_; }
  // After Byte::last, the whole sequence.
  const std::string& sequence() const { return sequence_; }

 private:
  static constexpr char escape = '\033';
  static constexpr size_t longest_sequence = 4096;  // It may hold a link or a window's title.

  bool is_last(char byte) const {
    constexpr std::string_view string_openers = "]PX^_";
    if (sequence_.size() == 1)
      return byte >= '0' && byte != '[' && string_openers.find(byte) == std::string::npos;
    if (sequence_[1] == '[') return byte >= '@';
    if (sequence_[1] < '0') return byte >= '0';
    return byte == '\a' || (byte == '\\' && sequence_.back() == escape);
  }

  std::string sequence_;
  bool done_ = true;
};

}  // namespace perfcast::collector
