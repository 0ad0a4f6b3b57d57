#include "forecast/eta_reader.h"

#include "forecast/history/history.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {

Estimate EtaReader::read(const collector::RunningJob& job, collector::Printed printed) {
  const auto [known, is_new] = models_.try_emplace({job.run.app, job.run.machine});
  std::optional<models::Model>& model = known->second;
  if (is_new) model = shelved_model(store_, job.run.app, job.run.machine);
  const std::string& key = job.outlook.job_key;
  const auto [earlier, is_unread] = precedents_.try_emplace(job.run.id);
  if (is_unread && !job.run.command.empty())
    earlier->second = History(store_, job.run.command, job.run.machine).precedent(job.run, key);
  const Precedent* precedent = earlier->second ? &*earlier->second : nullptr;
  const JobSoFar so_far{collector::timeline_so_far(job),
                        job.run.params,
                        job.elapsed,
                        false,
                        job.outlook.steps,
                        std::move(printed)};
  try {
    return estimate(so_far, model ? &*model : nullptr, usual_confidence, precedent);
  } catch (const base::BadInput&) {
    return estimate(so_far, nullptr, usual_confidence, precedent);
  }
}

Overrun overrun_of(const Interval& time, const collector::TimeLimit& limit) {
  if (time.low > limit.seconds) return Overrun::certain;
  if (time.median > limit.seconds) return Overrun::likely;
  return time.high > limit.seconds ? Overrun::possible : Overrun::no;
}

}  // namespace perfcast::forecast
