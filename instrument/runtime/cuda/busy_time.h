// The time in which at least one of many spans ran, where the spans overlap and come nearly in order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace perfcast::runtime::cuda {

// It remembers between `capacity` / 2 and `capacity` busy stretches. A span that comes later than that counts
// only from the end of those that were forgotten.
template <size_t capacity>
class BusyTime {
 public:
  uint64_t total() const { return total_; }

  void add(uint64_t start, uint64_t end) {
    if (size_ == capacity) {
      forgotten_until_ = stretches_[capacity / 2 - 1].end;
      size_ = std::copy(stretches_ + capacity / 2, stretches_ + capacity, stretches_) - stretches_;
    }
    start = std::max(start, forgotten_until_);
    if (end <= start) return;
    Stretch* const limit = stretches_ + size_;
    Stretch* const first = std::partition_point(stretches_, limit, [&](Stretch s) { return s.end < start; });
    Stretch* later = first;
    for (; later != limit && later->start <= end; ++later) {
      start = std::min(start, later->start);
      end = std::max(end, later->end);
      total_ -= later->end - later->start;
    }
    if (later == first) {
      std::copy_backward(first, limit, limit + 1);
    } else if (later != first + 1) {
      std::copy(later, limit, first + 1);
    }
    size_ = size_ + 1 - (later - first);
    *first = {start, end};
    total_ += end - start;
  }

 private:
  struct Stretch {
    uint64_t start;
    uint64_t end;
  };

  Stretch stretches_[capacity] = {};  // apart, and in order
  size_t size_ = 0;
  uint64_t forgotten_until_ = 0;
  uint64_t total_ = 0;
};

}  // namespace perfcast::runtime::cuda
