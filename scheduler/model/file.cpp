// A job model's file: a first line "perfcast job model VERSION", the CRC-32 of the rest, the totals, and
// three arrays after their lengths: remembered jobs, trees and calibration shares. Numbers are little-endian.
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/number.h"
#include "scheduler/model/candidates.h"
#include "scheduler/model/job_model.h"

namespace perfcast::scheduler {
namespace {

constexpr size_t largest_job_model = 512 << 20;  // the remembered jobs of 100,000 users
// It changes with the layout of these types, and with the meaning of the candidates' features.
constexpr int format_version = 1;
static_assert(sizeof(JobFacts) == 56 && sizeof(models::Mixture::Tree) == 576);
static_assert(std::endian::native == std::endian::little);

constexpr size_t longest_version = 20;
constexpr const char* retrain = "make one with: perfcast jobs train LOG --out FILE";

uint32_t checksum(std::string_view bytes, uint32_t before = 0) {
  return crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <typename T>
void put(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename T>
void put_array(std::string& bytes, const std::vector<T>& values) {
  put<uint64_t>(bytes, values.size());
  for (const T& value : values) put(bytes, value);
}

// Holds no more of the file than its own lengths announce.
struct Unpacker {
  base::Input input;
  std::string_view block = input.next_block();
  uint32_t sum = 0;  // of what has been taken

  void require(bool sound) const {
    if (!sound) throw base::BadInput(input.name() + " is damaged or cut short", retrain);
  }

  bool at_end() {
    if (block.empty()) block = input.next_block();
    return block.empty();
  }

  template <typename T>
  T take() {
    T value;
    char* const bytes = reinterpret_cast<char*>(&value);
    for (size_t done = 0; done < sizeof value;) {
      require(!at_end());
      const size_t count = block.copy(bytes + done, sizeof value - done);
      block.remove_prefix(count);
      done += count;
    }
    sum = checksum({bytes, sizeof value}, sum);
    return value;
  }

  template <typename T>
  std::vector<T> take_array() {
    const auto count = take<uint64_t>();
    require(count <= largest_job_model / sizeof(T));
    std::vector<T> values;
    while (values.size() < count) values.push_back(take<T>());
    return values;
  }
};

void check_first_line(Unpacker& file) {
  if (!file.block.starts_with(job_model_magic))
    throw base::BadInput(file.input.name() + " is not a job model", retrain);
  file.block.remove_prefix(job_model_magic.size());
  std::string text;
  for (char letter = 0; (letter = file.take<char>()) != '\n'; text += letter)
    file.require(text.size() < longest_version);
  const auto version = base::parse_number(text);
  file.require(version.has_value());
  if (version == format_version) return;
  throw base::BadInput(fmt::format("{} is a job model of format {}, and this Perfcast reads format {}",
                                   file.input.name(), text, format_version),
                       "use the Perfcast that wrote it, or train it again");
}

}  // namespace

void JobModel::save(const std::filesystem::path& path) const {
  std::string body;
  put(body, totals_);
  put_array(body, history_.jobs());
  put_array(body, mixture_.trees);
  put_array(body, shares_);
  std::string head = fmt::format("{}{}\n", job_model_magic, format_version);
  put(head, checksum(body));
  base::write_file(path, head + body);
}

JobModel JobModel::load(const std::filesystem::path& path) try {
  Unpacker file{base::Input(path)};
  check_first_line(file);
  const auto stored_checksum = file.take<uint32_t>();
  file.sum = 0;

  JobModel model;
  model.totals_ = file.take<Totals>();
  const std::vector<JobFacts> jobs = file.take_array<JobFacts>();
  model.mixture_.trees = file.take_array<models::Mixture::Tree>();
  model.shares_ = file.take_array<float>();
  file.require(file.sum == stored_checksum && file.at_end());
  for (const JobFacts& job : jobs) model.history_.add(job);
  for (const models::Mixture::Tree& tree : model.mixture_.trees) {
    file.require(std::ranges::max(tree.columns) < RunCandidates::columns);
  }
  return model;
} catch (const std::bad_alloc&) {
  throw base::BadInput(path.string() + " is damaged, or does not fit in memory", retrain);
}

}  // namespace perfcast::scheduler
