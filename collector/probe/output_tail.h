// Takes a probed job's output, and keeps only its end, in memory.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/descriptor.h"

namespace perfcast::collector {

class OutputTail {
 public:
  // `also` gets all of it as it comes, from any thread. Throws Error.
  explicit OutputTail(std::function<void(std::string_view)> also = {});
  ~OutputTail();
  OutputTail(const OutputTail&) = delete;
  OutputTail& operator=(const OutputTail&) = delete;

  // For this process, or a child before it runs its program, to open.
  std::filesystem::path entrance() const;
  // Once the job has started, so that the reading thread blocks the signals that ChildJob waits for.
  void start_reading();

  // These include all that has been written.
  std::string text();
  // The first complaint of a task that did not start for want of a guard, as a reason; else empty.
  std::string refusal();

 private:
  bool read_some();
  void catch_up();

  std::function<void(std::string_view)> also_;
  base::Descriptor exit_;
  base::Descriptor entrance_;
  base::Descriptor wakes_reader_;
  std::mutex mutex_;
  std::string text_;
  std::string refusal_;
  std::thread reader_;
};

// The same, for any text.
std::string refusal_in(std::string_view output);

}  // namespace perfcast::collector
