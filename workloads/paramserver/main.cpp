// The paramserver program: gets the data, trains or plans, and prints the result.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "workloads/distributed/checkpoint.h"
#include "workloads/paramserver/learners/logistic.h"
#include "workloads/paramserver/model_file.h"
#include "workloads/paramserver/report.h"
#include "workloads/program/output.h"

namespace perfcast::workloads::paramserver {
namespace {

struct Loaded {
  std::unique_ptr<SgdLearner> learner;
  std::string description;
  double read_seconds = 0;  // which more ranks do not shorten
};

Loaded load_factorisation(const ParamServerOptions& options) {
  const double start = seconds_now();
  const bool made = options.train.empty();
  const std::vector<Rating> train =
      made ? make_ratings(options.recipe, DataSplit::train) : read_ratings(options.train);
  std::vector<Rating> test;
  if (made) test = make_ratings(options.recipe, DataSplit::test);
  if (!options.test.empty()) test = read_ratings(options.test);
  const double read_seconds = made ? 0 : seconds_now() - start;
  return {make_factorisation(train, std::move(test), options.factoring, options.batching),
          "a user or item has its bias, then its factors", read_seconds};
}

Loaded load_logistic(const ParamServerOptions& options) {
  const double start = seconds_now();
  const bool made = options.train.empty();
  TrainingSet train = made ? TrainingSet{make_samples(options.recipe, DataSplit::train), {"-1", "1"}}
                           : read_training_set(options.train);
  Samples test;
  if (made) test = make_samples(options.recipe, DataSplit::test);
  if (!options.test.empty()) test = read_test_set(options.test, train.classes);
  const double read_seconds = made ? 0 : seconds_now() - start;
  return {
      make_logistic(std::move(train.samples), std::move(test), options.cost, options.batching),
      fmt::format("the log-odds of the label {} against {}", train.classes.positive, train.classes.negative),
      read_seconds};
}

std::vector<Slice> state_of(ParameterServer& server, TrainingProgress& progress) {
  std::vector<Slice> slices{replicated("progress", progress)};
  for (ParameterTable& table : server.tables()) {
    slices.push_back(slice(table.name(), uint64_t{table.first_row()} * table.width(), table.shard()));
  }
  return slices;
}

void combine_ranks(TrainingOutcome& outcome) {
  outcome.max_staleness_seen = std::ranges::max(gather_all(std::vector{outcome.max_staleness_seen}));
  for (const auto layer : {&TimeByLayer::data, &TimeByLayer::computation, &TimeByLayer::communication,
                           &TimeByLayer::waiting, &TimeByLayer::checkpoint}) {
    outcome.layers.*layer = sum_over_ranks(outcome.layers.*layer) / rank_count();
  }
}

void warn_unless_converged(const TrainingSchedule& schedule, const TrainingProgress& progress) {
  if (schedule.target_loss > 0 && progress.losses[0] > schedule.target_loss) {
    warn_once(fmt::format("the loss is {:.6g} after {} iterations, above its target", progress.losses[0],
                          progress.iterations));
  } else if (schedule.tolerance > 0 && !converged(schedule, progress)) {
    warn_once(fmt::format("the loss still changes after {} iterations; raise --max-iterations or --tolerance",
                          progress.iterations));
  }
}

void run(const ParamServerOptions& options, const std::vector<std::string>& arguments) {
  const double start = seconds_now();
  // Opened first, so that a bad name costs no training.
  const auto out = open_on_rank_0(options.out, {options.train, options.test});
  const Loaded loaded = options.factorise ? load_factorisation(options) : load_logistic(options);
  SgdLearner& learner = *loaded.learner;
  ParameterServer server(learner.shapes(), options.policy, options.batching.seed);
  TrainingJob job{learner, server};
  learner.start(server.tables());
  std::optional<Checkpoints> checkpoints;
  if (!options.checkpoint.empty()) {
    checkpoints.emplace(options.checkpoint, learner.problem().fingerprint);
    checkpoints->load(state_of(server, job.progress));
    job.save = [&](TrainingProgress progress) {
      checkpoints->save(progress.iterations, state_of(server, progress));
    };
  }
  for (ParameterTable& table : server.tables()) table.spread();

  if (options.plan) {
    learner.test(server.tables());  // for its time
    job.serial_data_seconds = loaded.read_seconds;
    job.parallel_data_seconds = seconds_now() - start - loaded.read_seconds;
    return print_once(
        describe(make_plan(job, options.schedule, options.policy, *options.plan), options, arguments));
  }
  Result result{learner.problem(), job.progress.iterations,
                train(learner, server, options.schedule, job.progress, {job.save})};
  result.scores = learner.test(server.tables());
  if (!options.out.empty()) write_model(out.get(), loaded.description, learner.model(server.tables()));
  result.outcome.layers.data = seconds_now() - start - result.outcome.layers.total();
  result.bytes_sent = sum_over_ranks(server.traffic().bytes);
  combine_ranks(result.outcome);
  warn_unless_converged(options.schedule, result.outcome.progress);
  print_once(describe(result, options));
}

}  // namespace
}  // namespace perfcast::workloads::paramserver

int main(int argc, char** argv) {
  namespace paramserver = perfcast::workloads::paramserver;
  return perfcast::workloads::run_job([&] {
    if (const auto options = paramserver::parse_options(argc, argv))
      paramserver::run(*options, {argv, argv + argc});
  });
}
