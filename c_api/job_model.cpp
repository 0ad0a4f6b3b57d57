// The C API's functions for a cluster's job model.
#include "scheduler/model/job_model.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "c_api/boundary.h"

using namespace perfcast;

struct perfcast_job_model {
  scheduler::JobModel model;
};

namespace {

scheduler::Job job_of(const perfcast_job& job, scheduler::Seconds submit) {
  c_api::require_argument(job.user, "the job's user");
  if (!(job.request > 0)) throw base::BadInput("the job's request is not above zero");
  if (job.procs < 1) throw base::BadInput("the job's procs is not above zero");
  if (job.gpus < 0) throw base::BadInput("the job's gpus is below zero");
  return {.user = job.user,
          .name = job.name ? job.name : "",
          .partition = job.partition ? job.partition : "",
          .submit = submit,
          .request = std::llround(std::min<double>(std::ceil(job.request), scheduler::no_limit)),
          .procs = job.procs,
          .gpus = job.gpus};
}

}  // namespace

perfcast_status perfcast_job_model_load(const char* path, perfcast_job_model** model) {
  return c_api::guarded([&] {
    c_api::require_argument(static_cast<void*>(model), "model");
    *model = nullptr;
    *model = new perfcast_job_model{scheduler::JobModel::load(c_api::file_argument(path))};
  });
}

void perfcast_job_model_free(perfcast_job_model* model) { delete model; }

perfcast_status perfcast_job_predict(const perfcast_job_model* model, const perfcast_job* job,
                                     double confidence, perfcast_prediction* prediction) {
  return c_api::guarded([&] {
    c_api::require_argument(model, "model");
    c_api::require_argument(job, "job");
    c_api::require_argument(prediction, "prediction");
    c_api::require_confidence(confidence);
    // The file knows nothing of the time since, which would look like a pause in the user's work.
    const scheduler::Job asked = job_of(*job, model->model.latest_end());
    const scheduler::JobPrediction said = model->model.predict(asked, confidence);
    *prediction = {static_cast<double>(said.seconds), static_cast<double>(said.low),
                   static_cast<double>(said.high), static_cast<double>(model->model.limit(asked)),
                   said.user_jobs == 0};
  });
}
