// What a job writes to in place of one of our streams: a terminal where that is one, and else a pipe.
#pragma once

#include <termios.h>

#include <string_view>

#include "base/descriptor.h"

namespace perfcast::collector {

// Moves a descriptor that has just been opened above the standard three, which may be closed. Throws Error
// if it is -1.
base::Descriptor above_standard(int descriptor);

// Waits while the destination is full. Returns 0 or an errno.
int write_all(int destination, std::string_view bytes);

class OutputChannel {
 public:
  // Throws Error.
  explicit OutputChannel(int destination);

  int job_end() const { return job_end_.get(); }
  int source() const { return source_.get(); }  // It never blocks. -1 once closed.
  int destination() const { return destination_.get(); }
  bool is_terminal() const { return is_terminal_; }

  int unread_bytes() const;
  // Whether the job's pipe is full, or soon becomes so.
  bool holds_up_a_writer() const;
  // NFS and Lustre tell of a full disk only when a file is closed. Returns 0 or an errno.
  int flush() const;

  void close_job_end() { job_end_ = base::Descriptor(); }
  void close();

  // Gives the job's terminal the size of the real one, and returns whether that has changed.
  bool copy_size() const;
  // Gives the real terminal the modes that the job has set on its own: curses sets those of the keyboard
  // there.
  void copy_modes();

 private:
  base::Descriptor destination_;
  base::Descriptor source_;
  base::Descriptor job_end_;
  bool is_terminal_;
  termios modes_{};
};

}  // namespace perfcast::collector
