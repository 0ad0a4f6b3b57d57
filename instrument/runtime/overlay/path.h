// A path in a fixed buffer, for code that may run in a signal handler or after vfork and so cannot allocate.
#pragma once

#include <array>
#include <charconv>
#include <cstring>
#include <string_view>

namespace perfcast::overlay {

// Unlike substr, these two cannot throw, which would need the C++ library.
inline std::string_view before(std::string_view text, size_t end) {
  return {text.data(), end < text.size() ? end : text.size()};
}
inline std::string_view after(std::string_view text, size_t start) {
  text.remove_prefix(before(text, start).size());
  return text;
}

// Removes the text up to and including the first separator, and returns it without the separator.
inline std::string_view take_word(std::string_view& text, std::string_view separators) {
  const std::string_view word = before(text, text.find_first_of(separators));
  text = after(text, word.size() + 1);
  return word;
}

inline std::string_view last_name(std::string_view path) { return after(path, path.rfind('/') + 1); }

// Of an absolute path.
inline std::string_view parent_of(std::string_view path) {
  const std::string_view parent = before(path, path.rfind('/'));
  return parent.empty() ? "/" : parent;
}

// True for the folder itself too.
inline bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

class Path {
 public:
  // A quarter of PATH_MAX, as one call holds up to a dozen paths on what may be a signal handler's stack.
  static constexpr size_t capacity = 1024;

  Path() { text_[0] = '\0'; }
  explicit Path(std::string_view text) { assign(text); }

  // A path that outgrew its buffer reads as empty, so that it can never name some other file.
  bool too_long() const { return too_long_; }
  const char* c_str() const { return too_long_ ? "" : text_.data(); }
  std::string_view view() const { return {c_str(), too_long_ ? 0 : size_}; }

  Path& assign(std::string_view text) {
    size_ = 0;
    too_long_ = false;
    return append(text);
  }

  Path& append(std::string_view text) {
    too_long_ = too_long_ || size_ + text.size() >= capacity;
    if (too_long_) return *this;
    if (!text.empty()) std::memmove(&text_[size_], text.data(), text.size());
    size_ += text.size();
    text_[size_] = '\0';
    return *this;
  }

  Path& append_number(unsigned long number) {
    std::array<char, 20> digits;
    return append({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
  }

  Path& join(std::string_view name) { return append(view().ends_with('/') ? "" : "/").append(name); }

  // Lets `read(buffer, capacity)` write the path. It returns a length or a negated errno, and so does this.
  template <class Read>
  long fill(Read read) {
    const long length = read(text_.data(), capacity);
    assign({text_.data(), length < 0 ? 0 : static_cast<size_t>(length)});
    return length;
  }

 private:
  std::array<char, capacity> text_;
  size_t size_ = 0;
  bool too_long_ = false;
};

inline Path descriptor_path(int descriptor) {
  Path path("/proc/self/fd/");
  path.append_number(descriptor);
  return path;
}

}  // namespace perfcast::overlay
