#include "collector/formats/packed_runs.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace perfcast::collector {
namespace {

using PackedHead = std::array<uint32_t, 2>;

}  // namespace

void PackedRuns::add(const base::Run& run) {
  Entry& entry = entries_.emplace_back(Entry{run.status, run.seconds});
  size_t bytes = 0;
  for (const auto& [name, value] : run.params) bytes += sizeof(PackedHead) + value.size();
  entry.params.reserve(bytes);
  for (const auto& [name, value] : run.params) {
    const auto [place, is_new] = places_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    const PackedHead head = {place->second, static_cast<uint32_t>(value.size())};
    entry.params.append(reinterpret_cast<const char*>(head.data()), sizeof head) += value;
  }
}

base::Run PackedRuns::at(size_t index) const {
  const Entry& entry = entries_[index];
  base::Run run{.status = entry.status, .seconds = entry.seconds};
  PackedHead head;
  for (size_t at = 0; at < entry.params.size(); at += sizeof head + head[1]) {
    std::memcpy(head.data(), entry.params.data() + at, sizeof head);
    run.params.emplace_hint(run.params.end(), names_[head[0]],
                            entry.params.substr(at + sizeof head, head[1]));
  }
  return run;
}

void PackedRuns::update(const std::function<void(base::Run&)>& change) {
  PackedRuns changed;
  for (; !entries_.empty(); entries_.pop_front()) {
    base::Run run = at(0);
    change(run);
    changed.add(run);
  }
  *this = std::move(changed);
}

size_t PackedRuns::count(base::Status status) const {
  return std::ranges::count(entries_, status, &Entry::status);
}

std::vector<base::Run> PackedRuns::unpacked() const {
  std::vector<base::Run> runs;
  runs.reserve(size());
  for (size_t i = 0; i < size(); ++i) runs.push_back(at(i));
  return runs;
}

}  // namespace perfcast::collector
