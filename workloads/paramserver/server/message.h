// The bytes that travel between a worker and a server, written and read in the same order.
#pragma once

#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

namespace perfcast::workloads::paramserver {

using Message = std::vector<std::byte>;

inline void append_bytes(Message& message, std::span<const std::byte> bytes) {
  message.insert(message.end(), bytes.begin(), bytes.end());
}

template <typename T>
void append(Message& message, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  append_bytes(message, std::as_bytes(std::span(&value, 1)));
}

class MessageReader {
 public:
  explicit MessageReader(const Message& message) : next_(message.data()) {}

  template <typename T>
  T read() {
    T value;
    std::memcpy(&value, next_, sizeof(T));
    next_ += sizeof(T);
    return value;
  }

 private:
  const std::byte* next_;
};

}  // namespace perfcast::workloads::paramserver
