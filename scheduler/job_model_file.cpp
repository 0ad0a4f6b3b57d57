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
#include "scheduler/job_model_state.h"
#include "scheduler/run_candidates.h"

namespace perfcast::scheduler {
namespace {

constexpr size_t largest_job_model = 512 << 20;  // the remembered jobs of 100,000 users
// It changes with the layout of these types, and with the meaning of the candidates' features.
constexpr int format_version = 1;
static_assert(sizeof(JobFacts) == 56 && sizeof(models::Mixture::Tree) == 576);
static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "perfcast job model ";
constexpr const char* retrain = "make one with: perfcast jobs train LOG --out FILE";

uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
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

struct Unpacker {
  std::string_view bytes;
  const std::string& source;

  void require(bool sound) const {
    if (!sound) throw base::BadInput(source + " is damaged or cut short", retrain);
  }

  template <typename T>
  T take() {
    require(bytes.size() >= sizeof(T));
    T value;
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes.remove_prefix(sizeof value);
    return value;
  }

  template <typename T>
  std::vector<T> take_array() {
    const auto count = take<uint64_t>();
    require(count <= bytes.size() / sizeof(T));
    std::vector<T> values(count);
    for (T& value : values) value = take<T>();
    return values;
  }
};

}  // namespace

void JobModel::save(const std::filesystem::path& path) const {
  std::string body;
  put(body, state_->totals);
  put_array(body, state_->history.jobs());
  put_array(body, state_->mixture.trees);
  put_array(body, state_->shares);
  std::string head = fmt::format("{}{}\n", magic, format_version);
  put(head, checksum(body));
  base::write_file(path, head + body);
}

JobModel JobModel::load(const std::filesystem::path& path) {
  base::Input input(path);
  std::string bytes(input.next_block());
  if (!bytes.starts_with(magic)) throw base::BadInput(input.name() + " is not a job model", retrain);
  for (std::string_view block; !(block = input.next_block()).empty();) {
    if (bytes.size() > largest_job_model)
      throw base::BadInput(input.name() + " is too large for a job model", retrain);
    bytes += block;
  }

  const size_t line_end = bytes.find('\n');
  Unpacker file = {std::string_view(bytes).substr(line_end + 1), input.name()};
  const auto version = base::parse_number(bytes.substr(magic.size(), line_end - magic.size()));
  file.require(line_end != std::string::npos && version);
  if (*version != format_version) {
    throw base::BadInput(fmt::format("{} is a job model of format {}, and this Perfcast reads format {}",
                                     input.name(), *version, format_version),
                         "use the Perfcast that wrote it, or train it again");
  }
  const auto stored_checksum = file.take<uint32_t>();
  file.require(stored_checksum == checksum(file.bytes));

  JobModel model;
  State& state = *model.state_;
  state.totals = file.take<State::Totals>();
  for (const JobFacts& job : file.take_array<JobFacts>()) state.history.add(job);
  state.mixture.trees = file.take_array<models::Mixture::Tree>();
  state.shares = file.take_array<float>();
  for (const models::Mixture::Tree& tree : state.mixture.trees) {
    file.require(std::ranges::max(tree.columns) < RunCandidates::columns);
  }
  return model;
}

}  // namespace perfcast::scheduler
