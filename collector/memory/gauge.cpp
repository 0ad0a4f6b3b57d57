#include "collector/memory/gauge.h"

#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <utility>

#include "instrument/trace/guard_protocol.h"
#include "instrument/trace/meter.h"

namespace perfcast::collector {
namespace {

constexpr double share_of_core = 0.003;
// A fork that writes to a page copies it, which changes no count but the PSS.
constexpr double rereading_share_of_age = 0.05;
constexpr double longest_rereading_seconds = 20;
constexpr double noticed_share = 0.01;
// Of the job's memory. A smaller process is not the one that the kernel would kill.
constexpr double least_victim_share = 0.01;

std::optional<double> number_after(const std::string& text, const std::string& label) {
  const size_t at = text.find('\n' + label);
  return at == std::string::npos ? std::nullopt
                                 : std::optional(std::strtod(&text[at + 1 + label.size()], nullptr));
}

double bytes_after(const std::string& text, const char* label) {
  return 1024 * number_after(text, label).value_or(0);
}

bool is_perfcasts(const std::string& name) {
  return name == trace::guard::program || name == trace::guard::janitor_name || name == trace::meter_program;
}

// As the child of vfork does, until it starts its program.
bool uses_parents_memory(pid_t id, const Member& member) {
  return member.is_fork && syscall(SYS_kcmp, id, member.parent, KCMP_VM, 0, 0) == 0;
}

}  // namespace

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

MemoryLevel MemoryGauge::Account::level() const {
  const double gained = counts ? now.anonymous - anonymous_then : 0;
  return {std::max(share.bytes + gained, 0.0), std::max(share.own_bytes + gained, 0.0),
          counts ? now.reserved : 0};
}

std::optional<MemoryGauge::Resident> MemoryGauge::resident(pid_t id) {
  const std::string status = proc_text(id, "status");
  if (!number_after(status, "VmRSS:")) return std::nullopt;
  return Resident{
      bytes_after(status, "RssAnon:") + bytes_after(status, "VmSwap:"),
      bytes_after(status, "RssFile:") + bytes_after(status, "RssShmem:"), bytes_after(status, "VmHWM:"),
      bytes_after(status, "VmData:") + bytes_after(status, "VmStk:") + bytes_after(status, "RssShmem:")};
}

// Returns what the processes have held since the last time, and given back.
double MemoryGauge::update(const std::map<pid_t, Member>& members) {
  std::map<pid_t, Account> accounts;
  double passing = 0;
  for (const auto& [id, member] : members) {
    const auto now = is_perfcasts(member.name) ? std::nullopt : resident(id);
    if (!now) continue;
    const auto known = accounts_.find(id);
    const bool is_new = known == accounts_.end() || known->second.is_fork != member.is_fork;
    Account& account = accounts[id] = is_new ? Account{.is_fork = member.is_fork} : known->second;
    // Most forks start a program at once.
    if (!account.counts && !(is_new && member.is_fork) && !uses_parents_memory(id, member)) {
      account.counts = have_members_changed_ = true;
      const auto parent = accounts_.find(member.parent);
      if (member.is_fork && parent != accounts_.end())
        account.anonymous_then = std::min(now->anonymous, parent->second.now.anonymous);
    }
    if (account.counts && now->peak > account.now.peak)
      passing += std::max(now->peak - now->anonymous - now->mapped, 0.0);
    account.now = *now;
  }
  double held = 0;
  double lost = 0;
  for (const auto& [id, account] : accounts_) {
    held += account.level().bytes;
    if (!accounts.contains(id)) lost = std::max(lost, account.level().bytes);
  }
  have_members_changed_ |= lost > 0;
  const double kills = number_after(proc_text("/proc/vmstat"), "oom_kill ").value_or(0);
  has_met_oom_killer_ = lost > least_victim_share * held && kills > oom_kills_;
  // The kernel counts a kill when it sends the signal, and a large process takes a while to go.
  if (lost > 0 || oom_kills_ < 0 || (kills > oom_kills_ && ++readings_since_kill_ > 1)) {
    oom_kills_ = kills;
    readings_since_kill_ = 0;
  }
  accounts_ = std::move(accounts);
  return passing;
}

// Fails where a process has let go of memory meanwhile, as its part of a shared page may have counted twice.
bool MemoryGauge::read_shares() {
  std::map<pid_t, Account> accounts = accounts_;
  for (auto& [id, account] : accounts) {
    if (!account.counts) continue;
    const std::string text = proc_text(id, "smaps_rollup");
    const double swapped = bytes_after(text, "SwapPss:");
    const double all = bytes_after(text, "Pss:") + swapped;
    // A process may hide its pages, as one does that has changed its user.
    account.share = text.empty()
                        ? MemoryLevel{account.now.anonymous + account.now.mapped, account.now.anonymous}
                        : MemoryLevel{all, all - bytes_after(text, "Pss_File:")};
    account.anonymous_then =
        text.empty() ? account.now.anonymous : bytes_after(text, "Anonymous:") + bytes_after(text, "Swap:");
  }
  double held = 0;
  double released = 0;
  for (auto& [id, account] : accounts) {
    if (!account.counts) continue;
    const Resident after = resident(id).value_or(Resident{});
    held += account.share.bytes;
    released += std::max(account.anonymous_then + account.now.mapped - after.anonymous - after.mapped, 0.0);
    account.now = {after.anonymous, after.mapped, account.now.peak, after.reserved};
  }
  if (released > noticed_share * held) return false;
  accounts_ = std::move(accounts);
  return true;
}

void MemoryGauge::read_shares_if_due(double age) {
  credit_seconds_ =
      std::min(credit_seconds_ + share_of_core * (age - std::exchange(last_age_, age)), most_credit_seconds);
  double mapped = 0;
  double held = 0;
  for (const auto& [id, account] : accounts_) {
    mapped += account.now.mapped;
    held += account.level().bytes;
  }
  const auto differs_from = [&](double earlier) { return std::abs(mapped - earlier) > noticed_share * held; };
  const bool has_settled = !differs_from(std::exchange(mapped_, mapped));
  const bool is_due = age - shares_age_ > std::min(rereading_share_of_age * age, longest_rereading_seconds);
  // Half the credit is kept for the moments that matter.
  const bool is_urgent = has_settled && (have_members_changed_ || differs_from(mapped_then_));
  if (is_urgent ? credit_seconds_ < 0 : !is_due || credit_seconds_ < most_credit_seconds / 2) return;
  const double before = thread_cpu_seconds();
  if (read_shares()) {
    shares_age_ = age;
    mapped_then_ = mapped;
    have_members_changed_ = false;
  }
  credit_seconds_ -= thread_cpu_seconds() - before;
}

MemoryLevel MemoryGauge::read(const std::map<pid_t, Member>& members, double age) {
  const double passing = update(members);
  const auto sum = [&] {
    MemoryLevel total;
    for (const auto& [id, account] : accounts_) {
      total.bytes += account.level().bytes;
      total.own_bytes += account.level().own_bytes;
      total.reserved_bytes += account.level().reserved_bytes;
    }
    return total;
  };
  const double peak = sum().bytes + passing;
  read_shares_if_due(age);
  MemoryLevel total = sum();
  if (passing > 0) total.bytes = std::max(total.bytes, peak);
  return total;
}

pid_t MemoryGauge::largest() const {
  const auto most =
      std::ranges::max_element(accounts_, {}, [](const auto& one) { return one.second.level().bytes; });
  return most == accounts_.end() ? 0 : most->first;
}

}  // namespace perfcast::collector
