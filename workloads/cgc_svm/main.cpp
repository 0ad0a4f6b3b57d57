// The cgc-svm program: trains or reads a model, saves it, and predicts with it.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "workloads/cgc_svm/model_file.h"
#include "workloads/cgc_svm/report.h"
#include "workloads/distributed/mpi_ranks.h"
#include "workloads/distributed/numbering.h"
#include "workloads/program/world.h"

namespace perfcast::workloads::svm {
namespace {

constexpr const char* less_memory = "use more nodes, fewer rows or threads, or a lower --rank";

struct Outputs {
  std::optional<OutputFile> model;
  std::optional<OutputFile> predictions;
};

// Before the training, so that a wrong path costs no time.
void open_outputs(const SvmOptions& options, Outputs& outputs) {
  const std::vector<std::string> inputs{options.train, options.test, options.model};
  if (!options.save.empty()) outputs.model.emplace(options.save, inputs);
  if (options.predictions.empty()) return;
  if (outputs.model && base::would_replace(options.predictions, std::filesystem::absolute(options.save)))
    throw base::BadInput("--save and --predictions name the same file", "give each its own");
  outputs.predictions.emplace(options.predictions, inputs);
}

struct Data {
  TrainingSet training;
  Samples test;
};

Data make_data(const SampleRecipe& recipe, RankPlace job) {
  const uint64_t entries = recipe.nonzeros > 0 ? std::min(recipe.nonzeros, recipe.features) : recipe.features;
  const uint64_t test_rows = (recipe.rows + 3) / 4;
  constexpr double bytes_per_made_entry = 32;  // while the vectors grow
  require_memory(bytes_per_made_entry * static_cast<double>(entries + 1) *
                     static_cast<double>(recipe.rows + test_rows) / job.count,
                 "use more nodes or fewer rows, or make them sparse with --nonzeros");
  return {{make_samples(recipe, 0, recipe.rows, job), {"-1", "1"}},
          make_samples(recipe, recipe.rows, test_rows, job)};
}

Data read_data(const SvmOptions& options) {
  Data data{read_training_set(options.train)};
  if (!options.test.empty()) data.test = read_test_set(options.test, data.training.classes);
  return data;
}

Classifier train_classifier(const TrainingSet& set, SvmProblem problem, Hardware& hardware,
                            SvmResult& outcome) {
  outcome.rows = set.samples.total;
  outcome.features = number_ids(FeatureIndex(set.samples.features).ids()).ids.partition().size();
  if (problem.kernel.rbf && problem.kernel.gamma == 0)
    problem.kernel.gamma = 1 / static_cast<double>(std::max<uint64_t>(1, outcome.features));
  outcome.training =
      train_svm(set.samples, problem, hardware, [](double bytes) { require_memory(bytes, less_memory); });
  return {std::move(outcome.training->model), set.classes};
}

// Collective. Only rank 0 has the file.
void write_predictions(const std::vector<double>& decisions, uint64_t total, const Classes& classes,
                       const Ranks& ranks, std::optional<OutputFile>& file) {
  constexpr uint64_t rows_per_round = 1 << 18;
  const RankPlace job = ranks.in_job();
  uint64_t mine = 0;
  for (uint64_t first = 0; first < total; first += rows_per_round) {
    std::vector<double> round(std::min(rows_per_round, total - first));
    for (; mine * job.count + job.rank < first + round.size(); ++mine)
      round[mine * job.count + job.rank - first] = decisions[mine];
    ranks.sum(round);
    on_rank_0([&] {
      std::string text;
      for (const double value : round)
        text += fmt::format("{} {}\n", value > 0 ? classes.positive : classes.negative, value);
      file->append(text);
      if (first + round.size() == total) file->publish();
    });
  }
}

double peak_bytes_of_a_rank(const Ranks& ranks) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  double bytes = 1024 * static_cast<double>(usage.ru_maxrss);
  ranks.max({&bytes, 1});
  return bytes;
}

void run(const SvmOptions& options, const Ranks& ranks) {
  Hardware hardware(ranks, options.pipeline,
                    options.device == "cuda" ? open_gpus(ranks, options.devices) : Devices());
  Outputs outputs;
  on_rank_0([&] { open_outputs(options, outputs); });
  SvmResult outcome;
  Classifier classifier;
  Data data;
  if (options.model.empty()) {
    data = options.train.empty() ? make_data(options.recipe, ranks.in_job()) : read_data(options);
    classifier = train_classifier(data.training, options.problem, hardware, outcome);
  } else {
    classifier = read_model(options.model);
    data.test = read_test_set(options.test, classifier.classes);
  }
  if (!options.save.empty()) on_rank_0([&] { write_model(classifier, *outputs.model); });
  outcome.kernel = classifier.model.kernel;
  outcome.test_rows = data.test.total;
  if (data.test.total > 0) {
    const double start = MPI_Wtime();
    const std::vector<double> decisions = decision_values(classifier.model, data.test, hardware);
    outcome.test_accuracy = accuracy(decisions, data.test, hardware);
    outcome.test_seconds = MPI_Wtime() - start;
    if (!options.predictions.empty())
      write_predictions(decisions, data.test.total, classifier.classes, ranks, outputs.predictions);
  }
  outcome.peak_bytes = peak_bytes_of_a_rank(ranks);
  print_outcome(outcome, options);
}

}  // namespace
}  // namespace perfcast::workloads::svm

int main(int argc, char** argv) {
  namespace workloads = perfcast::workloads;
  return workloads::run_job(
      [&] {
        const workloads::MpiRanks ranks;
        if (const auto options = workloads::svm::parse_options(argc, argv, ranks.on_node()))
          workloads::svm::run(*options, ranks);
      },
      MPI_THREAD_FUNNELED);
}
