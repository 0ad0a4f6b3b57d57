#include "scheduler/feed/queue.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>

#include "scheduler/logs/sacct/record.h"
#include "slurm/array.h"
#include "slurm/commands.h"
#include "slurm/times.h"

namespace perfcast::scheduler {
namespace {

// One argument of a command holds 128 KiB.
constexpr size_t longest_id = 64 << 10;
constexpr size_t longest_id_list = 32 << 10;

// clang-format off
enum Field : uint8_t { task, family, user, name, account, partition, qos, state, reason, comment, submit, eligible,
                       start, end, used, limit, time_min, deadline, reservation, batch, component, cpus, nodes, tres,
                       origin, siblings };
constexpr std::initializer_list<const char*> field_names = {
    "ArrayTaskID", "ArrayJobID", "UserName", "Name", "Account", "Partition", "QOS", "State", "Reason", "Comment",
    "SubmitTime", "EligibleTime", "StartTime", "EndTime", "TimeUsed", "TimeLimit", "MinTime", "Deadline",
    "Reservation", "BatchFlag", "HetJobID", "NumCPUs", "NumNodes", "tres-alloc", "Origin", "SiblingsViable"};
// clang-format on

using SqueueRow = std::vector<std::string>;

int64_t leading_number(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }

QueuedJob job_of(const SqueueRow& row) {
  const std::optional<Seconds> request = slurm::parse_limit(row[limit]);
  QueuedJob queued{.family = row[family],
                   .account = row[account],
                   .state = row[state],
                   .reason = row[reason],
                   .comment = row[comment],
                   .eligible = slurm::parse_moment(row[eligible]).value_or(0),
                   // One that cannot be read is still the user's own.
                   .time_min = slurm::parse_elapsed(row[time_min]).value_or(no_limit),
                   .has_limit = request.value_or(0) > 0,
                   .has_deadline = row[deadline] != "N/A",
                   .has_reservation = !row[reservation].empty(),
                   .is_batch = row[batch] != "0",
                   .is_heterogeneous = row[component] != "N/A",
                   // Both are "NA" outside a federation.
                   .has_siblings = row[siblings] != row[origin]};
  Job& job = queued.job;
  job.id = row[family];
  job.user = row[user];
  job.name = row[name];
  job.partition = row[partition];
  job.qos = row[qos];
  job.submit = slurm::parse_moment(row[submit]).value_or(0);
  job.request = queued.has_limit ? *request : no_limit;
  job.procs = std::max<int64_t>(leading_number(row[cpus]), 1);
  job.nodes = leading_number(row[nodes]);
  job.gpus = gpus_in(row[tres]);
  job.held = std::max<Seconds>(queued.eligible - job.submit, 0);
  job.start = slurm::parse_moment(row[start]).value_or(0);
  job.end = slurm::parse_moment(row[end]).value_or(0);
  job.run = std::min(slurm::parse_elapsed(row[used]).value_or(0), job.request);
  job.ending = ending_of(row[state]);
  return queued;
}

// "_3" or "_[1-5,9]". scontrol does not take the steps of "1-9:2".
std::string suffix_for(std::vector<int64_t> tasks) {
  if (tasks.size() == 1) return fmt::format("_{}", tasks.front());
  std::ranges::sort(tasks);
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < tasks.size(); first = ++last) {
    while (last + 1 < tasks.size() && tasks[last + 1] == tasks[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(tasks[first])
                                   : fmt::format("{}-{}", tasks[first], tasks[last]));
  }
  return fmt::format("_[{}]", fmt::join(ranges, ","));
}

// squeue --array leaves out the last task of a range with a step, such as 1-99:2, and without that task a
// change would split the array's record. Its plain listing has the range.
void add_last_stepped_tasks(const std::vector<QueuedJob>& jobs,
                            std::map<size_t, std::vector<int64_t>>& tasks) {
  std::map<std::pair<std::string, int64_t>, size_t> place_of;  // by family and task
  std::set<std::string> gapped;
  for (const auto& [place, numbers] : tasks) {
    const auto [first, last] = std::ranges::minmax(numbers);
    if (last - first >= std::ssize(numbers)) gapped.insert(jobs[place].family);
  }
  if (gapped.empty()) return;
  for (const auto& [place, numbers] : tasks) {
    if (!gapped.contains(jobs[place].family)) continue;
    for (const int64_t number : numbers) place_of[{jobs[place].family, number}] = place;
  }
  for (const SqueueRow& row : slurm::list_slurm_jobs({"ArrayJobID", "ArrayTaskID"}, {"--states=PENDING"})) {
    const auto range = row[1].find(':') == std::string::npos ? std::nullopt : slurm::parse_array(row[1]);
    if (!range || range->tasks.size() < 2 || place_of.contains({row[0], range->tasks.back()})) continue;
    if (const auto before = place_of.find({row[0], range->tasks.rbegin()[1]}); before != place_of.end())
      tasks[before->second].push_back(range->tasks.back());
  }
}

// Only to clear tasks that are scattered.
void add_in_pieces(const std::string& id, std::vector<std::string>& pieces) {
  if (id.size() <= longest_id) return pieces.push_back(id);
  const size_t comma = id.find(',', id.size() / 2);
  add_in_pieces(id.substr(0, comma) + "]", pieces);
  add_in_pieces(id.substr(0, id.find('[') + 1) + id.substr(comma + 1), pieces);
}

}  // namespace

bool QueuedJob::is_scattered() const { return job.id.size() > longest_id; }

std::vector<QueuedJob> read_queue() {
  std::vector<QueuedJob> jobs;
  std::map<size_t, std::vector<int64_t>> tasks;  // by place in `jobs`
  std::map<SqueueRow, size_t> alike;
  // Without --array, squeue folds tasks together even where their TimeMin differs.
  for (SqueueRow& row :
       slurm::list_slurm_jobs({field_names.begin(), field_names.end()}, {"--array", "--sort=-p,i"})) {
    QueuedJob queued = job_of(row);
    // "N/A", or the range of an ended array's tasks that never started.
    if (row[task].find_first_not_of("0123456789") != std::string::npos) {
      jobs.push_back(std::move(queued));
      continue;
    }
    const int64_t number = leading_number(row[task]);
    size_t place = jobs.size();
    if (queued.is_pending()) {
      row[task] = row[start] = row[end] = "";
      place = alike.try_emplace(row, place).first->second;
    }
    if (place == jobs.size()) jobs.push_back(std::move(queued));
    tasks[place].push_back(number);
  }
  add_last_stepped_tasks(jobs, tasks);
  for (const auto& [place, numbers] : tasks) {
    jobs[place].job.id += suffix_for(numbers);
    jobs[place].tasks = numbers.size();
  }
  return jobs;
}

void set_time_min(const std::vector<std::string>& jobs, Seconds seconds) {
  std::vector<std::string> ids;
  for (const std::string& id : jobs) add_in_pieces(id, ids);
  std::string refusal;
  for (size_t next = 0; next < ids.size();) {
    std::string list = ids[next++];
    while (next < ids.size() && list.size() < longest_id_list) list += "," + ids[next++];
    try {
      slurm::call_slurm({"scontrol", "update", "JobId=" + list, fmt::format("TimeMin={}", seconds / minute)});
    } catch (const slurm::SlurmRefusal& fault) {
      refusal = fault.what();  // It has still changed the other jobs of the list.
    }
  }
  if (!refusal.empty()) throw slurm::SlurmRefusal(refusal);
}

}  // namespace perfcast::scheduler
