// `jobs train` and `jobs predict`: the two ends of a job model's file.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "base/error.h"
#include "cli/jobs/jobs.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "scheduler/model/job_model.h"
#include "scheduler/simulator/workload.h"

namespace perfcast::cli {
namespace {

class JobsTrain : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("LOG", log_, job_log_help);
    flags.output("--out", out_, "The job model's file");
    flags.require("--out");
    flags.text("--partition", "PARTITION", partition_, "Use only this partition's jobs");
    flags.json(json_);
  }

  int run() override {
    const scheduler::JobLog log = scheduler::read_usable_jobs(log_, partition_);
    scheduler::JobModel::train(log.jobs).save(*out_);
    if (json_) {
      nlohmann::json document = json_of(log);
      document["file"] = *out_;
      print_json(document);
    } else {
      print_job_counts(log);
      fmt::print("wrote {0}; ask it with: perfcast jobs predict {0} --user USER --procs N --request 2h\n",
                 printable(*out_));
    }
    return 0;
  }

 private:
  std::string log_;
  std::optional<std::string> out_;
  std::optional<std::string> partition_;
};

class JobsPredict : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("FILE", file_, "A job model, from `jobs train`");
    flags.required("--user", job_.user, "The user, as the log names them");
    flags.count("--procs", procs_, "The job's CPUs (required)");
    flags.time_limit("--request", request_, "Its time limit, as 12h or as for sbatch --time (required)");
    flags.text("--name", "TEXT", job_.name, "Its name");
    flags.text("--partition", "PARTITION", job_.partition, "Its partition");
    flags.gpus(gpus_, "Its GPUs");
    flags.fraction("--confidence", confidence_, "How often the interval should hold the run time [0.9]");
    flags.json(json_);
  }

  int run() override {
    if (!procs_ || !request_) {
      throw base::BadInput(procs_ ? "--request is required" : "--procs is required",
                           "see: perfcast jobs predict --help");
    }
    const scheduler::JobModel model = scheduler::JobModel::load(file_);
    job_.procs = static_cast<int64_t>(*procs_);
    job_.gpus = static_cast<int64_t>(gpus_);
    job_.request = std::llround(std::min<double>(std::ceil(*request_), scheduler::no_limit));
    // The file knows nothing of the time since, which would look like a pause in the user's work.
    job_.submit = model.latest_end();
    print(model.predict(job_, confidence_), model.limit(job_));
    return 0;
  }

 private:
  void print(const scheduler::JobPrediction& prediction, scheduler::Seconds limit) const {
    const bool is_own = limit == job_.request;
    const std::string request = slurm::format_limit(is_own ? *request_ : static_cast<double>(limit));
    if (json_) {
      return print_json({{"seconds", prediction.seconds},
                         {"low", prediction.low},
                         {"high", prediction.high},
                         {"confidence", confidence_},
                         {"extrapolating", prediction.user_jobs == 0},
                         {"request", request},
                         {"request_seconds",
                          is_own && std::isfinite(*request_) ? std::llround(std::ceil(*request_)) : limit},
                         {"user_jobs", prediction.user_jobs}});
    }
    const auto text = [](scheduler::Seconds seconds) {
      return base::format_duration(static_cast<double>(seconds));
    };
    fmt::print("the job will take about {} ({:g}%: {} to {}), {}\n", text(prediction.seconds),
               100 * confidence_, text(prediction.low), text(prediction.high),
               prediction.user_jobs == 0
                   ? fmt::format("going by other users, as the log has no job of {}", printable(job_.user))
                   : fmt::format("going by {} of the user's jobs", prediction.user_jobs));
    fmt::print("  request --time={}{}\n", request, is_own ? ", as the log backs no shorter limit" : "");
  }

  std::string file_;
  scheduler::Job job_;
  std::optional<size_t> procs_;
  size_t gpus_ = 0;
  std::optional<double> request_;
  double confidence_ = 0.9;
};

}  // namespace

constinit const Subcommand jobs_train_command = {"jobs train", "Train a job model on a log",
                                                 "perfcast jobs train sacct.txt --out site.jobs",
                                                 make<JobsTrain>};

constinit const Subcommand jobs_predict_command = {
    "jobs predict", "Predict one job's run time from a job model",
    "perfcast jobs predict site.jobs --user ada --procs 64 --request 12h --name relax", make<JobsPredict>};

}  // namespace perfcast::cli
