#include "collector/job/slurm_request.h"

#include <algorithm>
#include <future>
#include <thread>

#include "base/number.h"
#include "base/process.h"
#include "base/run.h"
#include "base/text.h"
#include "collector/job/slurm_warning.h"
#include "collector/job/srun.h"
#include "slurm/commands.h"
#include "slurm/memory.h"
#include "slurm/times.h"

namespace perfcast::collector {
namespace {

// At a job's limit, SIGKILL is on its way.
constexpr std::chrono::seconds squeue_patience{2};

int count_in(const std::string& text, int otherwise) {
  return static_cast<int>(base::parse_number(text).value_or(otherwise));
}

void read_variables(SlurmRequest& request) {
  const auto count = [](const char* name, int otherwise) {
    return count_in(base::variable_text(name), otherwise);
  };
  request.nodes = count("SLURM_JOB_NUM_NODES", 1);
  request.tasks = count("SLURM_NTASKS", 1);
  request.cores_per_task = count("SLURM_CPUS_PER_TASK", 1);
  request.is_array_task = !base::variable_text("SLURM_ARRAY_TASK_ID").empty();
  request.warning_seconds = own_slurm_warning().value_or(SlurmWarning{}).lead_seconds;
  const int own_cores = count("SLURM_CPUS_ON_NODE", 0);
  if (request.nodes == 1) {
    request.cores = own_cores;
    request.gpus = count("SLURM_GPUS_ON_NODE", 0);
  }
  const auto per_node = slurm::parse_memory(base::variable_text("SLURM_MEM_PER_NODE"));
  const auto per_core = slurm::parse_memory(base::variable_text("SLURM_MEM_PER_CPU"));
  request.is_memory_per_core = per_core || !base::variable_text("SLURM_MEM_PER_GPU").empty();
  if (per_node > 0.0) request.node_memory_bytes = per_node;
  if (per_core > 0.0 && own_cores > 0) request.node_memory_bytes = *per_core * own_cores;
  const auto start = base::parse_number(base::variable_text("SLURM_JOB_START_TIME"));
  const auto end = base::parse_number(base::variable_text("SLURM_JOB_END_TIME"));
  if (start) request.used_seconds = base::seconds_since_1970() - *start;
  if (start && end && *end - *start < slurm::no_limit) request.limit_seconds = *end - *start;
}

}  // namespace

std::vector<std::string> ask_squeue(const std::string& job, std::vector<std::string> fields) {
  fields.emplace_back("JobID");
  std::packaged_task ask([job, fields] {
    // One task of an array has the id of the whole, which lists them all.
    const auto rows = slurm::list_slurm_jobs(fields, {"--jobs=" + job});
    const auto own = std::ranges::find_if(rows, [&](const auto& row) { return row.back() == job; });
    return own == rows.end() ? std::vector<std::string>() : *own;
  });
  auto answer = ask.get_future();
  std::thread(std::move(ask)).detach();
  try {
    if (answer.wait_for(squeue_patience) == std::future_status::ready) return answer.get();
  } catch (const base::Error&) {
    return {};  // The variables are then all that is known.
  }
  return {};
}

SlurmRequest read_slurm_request(const std::filesystem::path& folder) {
  SlurmRequest request{.job = base::variable_text("SLURM_JOB_ID")};
  if (request.job.empty()) {
    request.job = steps_in(folder).slurm_job;
  } else {
    read_variables(request);
  }
  const std::vector<std::string> row =
      request.job.empty() ? std::vector<std::string>()
                          : ask_squeue(request.job, {"TimeLimit", "TimeUsed", "BatchFlag", "NumNodes",
                                                     "NumCPUs", "tres-alloc", "State", "Reason"});
  if (row.empty()) return request;
  request.limit_seconds = slurm::parse_elapsed(row[0]);
  request.used_seconds = row[2] == "0" ? std::nullopt : slurm::parse_elapsed(row[1]);
  request.nodes = count_in(row[3], request.nodes);
  request.cores = count_in(row[4], request.cores);
  request.is_out_of_time = row[6] == "TIMEOUT" || row[7] == "TimeLimit";
  for (const std::string& resource : base::split(row[5], ',')) {  // "cpu=8,mem=4000M,node=2,gres/gpu=2"
    const std::string amount = resource.substr(resource.find('=') + 1);
    if (resource.starts_with("gres/gpu=")) request.gpus = count_in(amount, 0);
    if (const auto bytes = slurm::parse_memory(amount);
        resource.starts_with("mem=") && bytes > 0.0 && !request.node_memory_bytes)
      request.node_memory_bytes = *bytes / request.nodes;
  }
  return request;
}

bool is_batch_process(pid_t process) {
  const std::optional<base::Process> own = base::find_process(process);
  const std::optional<base::Process> parent = own ? base::find_process(own->parent) : std::nullopt;
  return parent && parent->name == "slurmstepd" && base::variable_text("SLURM_STEP_ID").empty();
}

}  // namespace perfcast::collector
