#include "scheduler/model/history.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace perfcast::scheduler {
namespace {

// A script whose last command succeeds is logged as completed, whatever crashed before. Only its time tells.
constexpr float longest_hidden_crash = minute;
constexpr float hidden_crash_share = 0.01;  // of a long request, as loading the data may take minutes
constexpr float shortest_request_of_real_work = 10 * minute;

uint64_t hash_of(std::string_view text) { return text.empty() ? 0 : base::stable_hash(text); }

}  // namespace

JobFacts facts_at_submission(const Job& job) {
  std::string family = job.name;
  std::erase_if(family, [](char c) { return c >= '0' && c <= '9'; });
  return {.submit = job.submit,
          .user = hash_of(job.user),
          .name = static_cast<uint32_t>(hash_of(job.name)),
          .family = static_cast<uint32_t>(hash_of(family.empty() ? job.name : family)),
          .partition = static_cast<uint16_t>(hash_of(job.partition)),
          .qos = static_cast<uint16_t>(hash_of(job.qos)),
          .request = static_cast<float>(std::max<Seconds>(1, job.request)),
          .procs = static_cast<float>(std::max<int64_t>(1, job.procs)),
          .gpus = static_cast<float>(job.gpus)};
}

JobFacts facts_at_end(const Job& job) {
  JobFacts facts = facts_at_submission(job);
  facts.end = job.end;
  facts.run = std::clamp(static_cast<float>(job.run), 1.0F, facts.request);
  facts.ending = static_cast<float>(job.ending);
  return facts;
}

bool is_cut_short(const JobFacts& ended) {
  const auto ending = static_cast<EndState>(ended.ending);
  return ending == EndState::failed || ending == EndState::cancelled ||
         (ended.run <= std::max(longest_hidden_crash, hidden_crash_share * ended.request) &&
          ended.request >= shortest_request_of_real_work);
}

void JobHistory::add(const JobFacts& job) {
  jobs_.push_back(job);
  std::vector<JobFacts>& own = by_user_[job.user];
  own.insert(std::ranges::upper_bound(own, job.end, {}, &JobFacts::end), job);
}

std::span<const JobFacts> JobHistory::known(uint64_t user, Seconds moment) const {
  const auto found = by_user_.find(user);
  if (found == by_user_.end()) return {};
  return {found->second.begin(), std::ranges::upper_bound(found->second, moment, {}, &JobFacts::end)};
}

void JobHistory::trim(size_t in_all, size_t per_user) {
  const std::vector<JobFacts> all = std::exchange(jobs_, {});
  std::unordered_map<uint64_t, size_t> later;
  for (const auto& [user, own] : by_user_) later[user] = own.size();
  by_user_.clear();
  for (size_t i = 0; i < all.size(); ++i) {
    if (--later[all[i].user] < per_user || all.size() - i <= in_all) add(all[i]);
  }
}

}  // namespace perfcast::scheduler
