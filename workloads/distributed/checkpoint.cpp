#include "workloads/distributed/checkpoint.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <random>
#include <utility>

#include "base/error.h"
#include "workloads/distributed/checkpoint_manifest.h"
#include "workloads/program/binary_file.h"
#include "workloads/program/output.h"
#include "workloads/program/world.h"

namespace perfcast::workloads {
namespace {

namespace fs = std::filesystem;

// The one before the latest stands in for it if it is damaged.
constexpr size_t kept_checkpoints = 2;

// The numbers N of the folder's entries that are called PREFIX N SUFFIX, largest first.
std::vector<uint64_t> numbered_entries(const std::string& folder, const std::string& prefix,
                                       const std::string& suffix) {
  std::vector<uint64_t> numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    uint64_t number = 0;
    if (name.starts_with(prefix)) std::from_chars(&name[prefix.size()], name.data() + name.size(), number);
    if (name == fmt::format("{}{}{}", prefix, number, suffix)) numbers.push_back(number);
  }
  std::sort(numbers.rbegin(), numbers.rend());
  return numbers;
}

// Collective: rank 0 does it, and every rank learns of a failure.
void in_folder(const std::string& folder, const std::function<void()>& step) {
  on_rank_0([&] {
    try {
      step();
    } catch (const fs::filesystem_error& error) {
      throw base::Error(fmt::format("cannot keep checkpoints in {}: {}", folder, error.code().message()),
                        "name a folder that you can write to and that no other job uses");
    }
  });
}

// Runs the step, and gives the damage that it met, if any.
std::string damage_in(const std::function<void()>& step) {
  try {
    step();
  } catch (const base::BadInput&) {
    throw;
  } catch (const base::Error& error) {
    return error.what();
  }
  return {};
}

Manifest read_own_manifest(const std::string& path, uint64_t fingerprint) {
  Manifest manifest = read_manifest(path);
  if (manifest.fingerprint != fingerprint) {
    throw base::BadInput(path + " is a checkpoint of another input",
                         "name another folder, or remove this one to start afresh");
  }
  return manifest;
}

}  // namespace

Checkpoints::Checkpoints(std::string folder, uint64_t fingerprint)
    : folder_(std::move(folder)), fingerprint_(fingerprint) {
  const uint64_t token = sum_over_ranks(uint64_t{my_rank() == 0 ? std::random_device()() : 0});
  drafts_ = fmt::format("{}/{}.drafts", folder_, token);
  in_folder(folder_, [&] { take_over(); });
}

Checkpoints::~Checkpoints() {
  std::error_code ignored;
  if (my_rank() == 0) fs::remove_all(drafts_, ignored);
}

std::optional<uint64_t> Checkpoints::load(const std::vector<Slice>& slices) {
  std::vector<uint64_t> steps;
  in_folder(folder_, [&] { steps = published_steps(); });
  std::string damage;
  for (const uint64_t step : gather_all(steps)) {
    const std::string found = read_step(step, slices);
    if (found.empty()) {
      if (!damage.empty()) warn_once(fmt::format("{}; resuming from step {}", damage, step));
      return step;
    }
    if (damage.empty()) damage = found;
  }
  if (damage.empty()) return std::nullopt;
  throw base::BadInput(fmt::format("every checkpoint in {} is damaged: {}", folder_, damage),
                       "remove the folder to start afresh");
}

void Checkpoints::save(uint64_t step, const std::vector<Slice>& slices) {
  const std::string draft = fmt::format("{}/{}", drafts_, step);
  in_folder(folder_, [&] {
    if (!fs::exists(drafts_)) throw base::Error("another job has taken over the checkpoints in " + folder_);
    fs::create_directory(draft);
  });
  std::vector<SavedBlock> blocks;
  together([&] { blocks = write_part(draft, my_rank(), slices); });
  const Manifest manifest{fingerprint_, step, gather_all(blocks)};
  in_folder(folder_, [&] {
    write_manifest(draft, manifest);
    BinaryFile(draft, O_RDONLY).sync();
    publish(step);
  });
}

void Checkpoints::take_over() const {
  fs::create_directories(folder_);
  for (const uint64_t step : published_steps()) {
    damage_in([&] { read_own_manifest(path_of(step), fingerprint_); });
  }
  fs::create_directory(drafts_);
  for (const uint64_t token : numbered_entries(folder_, "", ".drafts")) {
    const std::string former = fmt::format("{}/{}.drafts", folder_, token);
    std::error_code gone;  // if that job has just ended
    if (former != drafts_) fs::rename(former, fmt::format("{}/former-{}", drafts_, token), gone);
  }
}

void Checkpoints::publish(uint64_t step) const {
  // One that is not behind this job was found damaged when it resumed.
  for (const uint64_t other : published_steps()) {
    if (other >= step) discard(other);
  }
  fs::rename(fmt::format("{}/{}", drafts_, step), path_of(step));
  BinaryFile(folder_, O_RDONLY).sync();
  const std::vector<uint64_t> steps = published_steps();
  for (size_t i = kept_checkpoints; i < steps.size(); ++i) discard(steps[i]);
  for (const fs::directory_entry& entry : fs::directory_iterator(drafts_)) fs::remove_all(entry);
}

// By a rename, so that no half-removed checkpoint is ever in view.
void Checkpoints::discard(uint64_t step) const {
  fs::rename(path_of(step), fmt::format("{}/discarded-{}", drafts_, step));
}

std::vector<uint64_t> Checkpoints::published_steps() const {
  return numbered_entries(folder_, "step-", ".checkpoint");
}

std::string Checkpoints::path_of(uint64_t step) const {
  return fmt::format("{}/step-{}.checkpoint", folder_, step);
}

std::string Checkpoints::read_step(uint64_t step, const std::vector<Slice>& slices) const {
  const std::string path = path_of(step);
  return damage_in([&] {
    together([&] {
      const Manifest manifest = read_own_manifest(path, fingerprint_);
      if (manifest.step != step) throw base::Error(fmt::format("{} holds step {}", path, manifest.step));
      read_slices(path, manifest, slices);
    });
  });
}

}  // namespace perfcast::workloads
