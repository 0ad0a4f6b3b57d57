// Encodes records and puts them in the trace file. Safe in a signal handler; the caller holds the lock.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>

#include "instrument/trace/format.h"

namespace perfcast::trace {

class Writer {
 public:
  // By this process so far, which is not the job's I/O.
  static inline size_t written_bytes = 0;

  // Starts a new trace in memory; the file appears at the first flush.
  void start(const char* folder, int rank, uint64_t started_ns);

  void begin(Record type);
  void integer(uint64_t value);
  void number(double value);
  void text(const char* value);
  void end();

  size_t pending_bytes() const { return size_; }

  // Writes what is pending. The next flush overwrites all but its first `lasting` bytes.
  // After a failure the trace stays as it was, and nothing more is written.
  void flush(size_t lasting);

 private:
  void append(const void* bytes, size_t size);
  bool write_pending() const;

  char path_[PATH_MAX] = {};
  char* bytes_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  size_t record_ = 0;  // where the open record starts
  size_t offset_ = 0;  // in the file, of bytes_[0]
  bool failed_ = false;
};

}  // namespace perfcast::trace
