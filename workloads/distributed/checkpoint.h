// Checkpoints of arrays that are spread over the ranks. They are stored by global index, so any number of
// ranks can resume them, and a job may be killed at any moment.
//
//   FOLDER/step-N.checkpoint/manifest    which bytes of which array are where (checkpoint_manifest.h)
//   FOLDER/step-N.checkpoint/part-RANK
//   FOLDER/TOKEN.drafts/                 the running job's: a checkpoint is written here, then renamed
//
// The last two checkpoints are kept. A job takes the folder over by removing the drafts of the job before it,
// so ranks that outlive their mpirun cannot publish or remove anything.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace perfcast::workloads {

// A run of one array's elements, in this rank's memory. A rank may have several runs of one array.
struct Slice {
  std::string array;
  uint64_t first_byte;  // in the whole array
  std::span<std::byte> bytes;
  bool replicated;  // every rank has the same, so only rank 0 saves it
};

template <typename T>
Slice slice(std::string_view array, uint64_t first_index, std::span<T> elements) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {std::string(array), first_index * sizeof(T), std::as_writable_bytes(elements), false};
}

template <typename T>
Slice replicated(std::string_view name, T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {std::string(name), 0, std::as_writable_bytes(std::span(&value, 1)), true};
}

// Every call is collective, and every rank throws if one fails. All ranks must see the folder.
class Checkpoints {
 public:
  // `fingerprint` is a hash of the input and of the settings that the state depends on; it must not depend
  // on the number of ranks. Makes the folder. Throws BadInput if it holds a checkpoint of another input.
  Checkpoints(std::string folder, uint64_t fingerprint);
  ~Checkpoints();
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;

  // Fills the slices from the latest sound checkpoint and gives its step, or nothing if there is none yet.
  // The ranks may cut the arrays up in any way, overlapping too. Throws BadInput if all are damaged.
  std::optional<uint64_t> load(const std::vector<Slice>& slices);
  // The saved slices of an array must not overlap. Returns once the checkpoint is published and on disk.
  void save(uint64_t step, const std::vector<Slice>& slices);

 private:
  void take_over() const;
  void publish(uint64_t step) const;
  void discard(uint64_t step) const;
  std::vector<uint64_t> published_steps() const;
  std::string path_of(uint64_t step) const;
  // Why it is damaged; empty if it was read.
  std::string read_step(uint64_t step, const std::vector<Slice>& slices) const;

  std::string folder_;
  uint64_t fingerprint_;
  std::string drafts_;
};

}  // namespace perfcast::workloads
