// The trace: a file that one process writes and nothing else touches, named RANK.HOST.PID.START.trace.
//
// After the magic and a 32-bit version come records: a 32-bit size, a 32-bit checksum, then that many
// bytes, of which the first is the type. Fixed-size fields are little-endian. A reader stops at the first
// record that is cut or fails its checksum, so a trace survives SIGKILL and a full disk up to there.
//
// A snapshot lists only the features that changed since the one before; NaN withdraws one. Lasting snapshots
// come at geometrically growing times, which keeps a run of days small. Between them the writer overwrites
// one provisional snapshot at the end of the file, which keeps a killed run fresh. The times of places are
// provisional too, until the end. A reader skips a record of a type that it does not know.
//
// Counters in a shared mapping of the file would need no snapshots, but write-back on NFS stalls the
// job's own stores, and a full disk becomes SIGBUS.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfcast::trace {

inline constexpr char magic[8] = {'P', 'F', 'C', 'T', 'R', 'A', 'C', 'E'};
inline constexpr uint32_t version = 1;
inline constexpr const char* extension = ".trace";
// A probe reads the traces of so many ranks, and the store keeps theirs whole: a manager and some workers.
inline constexpr int sampled_ranks = 4;

// Integers are LEB128. A text is its size, then its bytes. A number is the integer 2n for a whole n >= 0,
// or the integer 1 and an 8-byte double. Times are nanoseconds since the process record.
enum class Record : uint8_t {
  process = 1,   // nanoseconds since 1970, the launcher's rank, the program's name
  rank = 2,      // rank and size in MPI_COMM_WORLD
  source = 3,    // fingerprint, path
  feature = 4,   // id, kind, role, line, name, file; ahead of the id's first use
  snapshot = 5,  // time, then to the end: an id's distance from the one before, a number
  tick = 6,      // time, a loop's id, the iteration that starts; a snapshot of the same time may follow
  note = 7,      // a sentence for the user
  end = 8,       // the process exited, and the last snapshot is final
  places = 9,    // to the end: a name, file, line, and nanoseconds of self, MPI, total and all threads
  // Only in a probe. Readers' types in reader.h and skipping.h say more.
  outline = 10,  // a text, as in outline_format.h
  group = 11,    // as in an order to skip
  visit =
      12,  // id, the loop's key, its entry, the thread, the threads that share the loop, the time of entry
  check = 13,  // a visit's id, its trips, time and iterations on arriving, the same on going on, a VisitEnd
};

// 32-bit FNV-1a.
inline uint32_t checksum(const char* bytes, size_t size) {
  uint32_t hash = 2166136261U;
  for (size_t i = 0; i < size; ++i) hash = (hash ^ static_cast<uint8_t>(bytes[i])) * 16777619U;
  return hash;
}

}  // namespace perfcast::trace
