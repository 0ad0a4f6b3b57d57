#include "forecast/running/roster.h"

#include <fmt/core.h>

#include <cstdlib>
#include <set>

#include "base/files.h"
#include "base/proc_file.h"
#include "collector/command/launchers.h"
#include "collector/job/process_state.h"
#include "instrument/trace/utilities.h"
#include "instrument/trace/view.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

struct Origin {
  std::string node;
  pid_t id = 0;
};

// From RANK.HOST.PID.START.trace, where the host may have dots.
Origin origin_of(const fs::path& file) {
  const std::string name = file.stem().stem();
  const size_t first = name.find('.') + 1;
  const size_t last = name.rfind('.');
  return {name.substr(first, last - first),
          static_cast<pid_t>(std::strtol(name.c_str() + last + 1, nullptr, 10))};
}

// None where it has just gone, or is being made.
std::optional<trace::Trace> parsed(const fs::path& file) {
  try {
    return trace::parse(base::read_file(file));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void take_totals(Member& member, ProcessTotals totals, bool is_new) {
  // The times of a trace that is being overwritten fall back.
  member.is_fresh = !is_new && (totals.seconds > member.totals.seconds || totals.has_ended);
  if (member.is_fresh) member.seen.activity = activity_between(member.totals, totals);
  if (member.is_fresh || is_new) member.totals = std::move(totals);
  member.seen.work = member.totals.work;
}

bool only_serves(const base::Process& process) {
  return process.name.starts_with("perfcast") || collector::is_shell_process(process.id) ||
         collector::is_launcher(process.name) || trace::is_wrapper(process.name) ||
         trace::is_listed(process.name, " sleep tee tail nvidia-smi ");
}

}  // namespace

void read_traces(const std::vector<fs::path>& files, Roster& roster) {
  const std::string host = collector::this_host();
  for (auto& [name, member] : roster) member.is_fresh = false;
  for (const fs::path& file : files) {
    const auto known = roster.find(file.filename());
    if (known != roster.end() && known->second.totals.has_ended) continue;
    const std::optional<trace::Trace> process = parsed(file);
    if (!process) continue;
    const auto [entry, is_new] = roster.try_emplace(file.filename());
    Member& member = entry->second;
    const Origin origin = origin_of(file);
    member.seen.rank = process->ranks > 1 ? process->rank : not_a_rank;
    member.seen.program = process->program;
    member.seen.node = origin.node;
    member.ranks = process->ranks;
    member.local_id = origin.node == host ? origin.id : 0;
    member.started = process->started;
    member.is_output = trace::is_output(*process);
    take_totals(member, totals_of(*process), is_new);
    if (process->ended) member.seen.activity = {Doing::exited};
  }
}

void read_untraced(const std::vector<base::Process>& processes, const std::vector<fs::path>& files,
                   Roster& roster) {
  const std::string host = collector::this_host();
  std::set<pid_t> traced;
  for (const fs::path& file : files) {
    if (const Origin origin = origin_of(file); origin.node == host) traced.insert(origin.id);
  }
  // Such as torchrun, whose start-up is no progress of its workers'.
  std::set<pid_t> supervisors;
  for (const base::Process& process : processes) {
    if (traced.contains(process.id)) supervisors.insert(process.parent);
  }
  std::set<pid_t> present;
  for (const base::Process& process : processes) {
    if (traced.contains(process.id) || supervisors.contains(process.id) || only_serves(process)) continue;
    const std::optional<collector::ProcessState> state = collector::state_of_process(process.id);
    if (!state) continue;
    present.insert(process.id);
    Member& member = roster[fmt::format("{}.{}", process.id, process.start_tick)];
    member.seen.program = process.name;
    member.seen.node = host;
    member.local_id = process.id;
    member.is_traced = false;
    ProcessTotals totals{.seconds = state->age_seconds, .cpu_seconds = state->cpu_seconds};
    const auto io = [&](const char* label) {
      return static_cast<double>(base::proc_field(fmt::format("/proc/{}/io", process.id), label).value_or(0));
    };
    totals.work = io("wchar:");
    totals.moved_bytes = io("rchar:") + totals.work;
    // A new one is compared with its own start, as a script's brief steps are each seen only once.
    take_totals(member, std::move(totals), false);
  }
  std::erase_if(roster, [&](const auto& entry) {
    return !entry.second.is_traced && !present.contains(entry.second.local_id);
  });
}

}  // namespace perfcast::forecast
