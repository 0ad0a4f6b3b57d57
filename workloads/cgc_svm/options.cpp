#include "workloads/cgc_svm/options.h"

#include <algorithm>
#include <thread>

#include "base/cores.h"
#include "base/error.h"
#include "workloads/program/flags.h"

namespace perfcast::workloads::svm {
namespace {

constexpr int most_threads = 64;  // that may call Debian's OpenBLAS at once
constexpr int most_rank = 16384;  // each thread holds a square of that side: 2 GB

// Ranks that are not bound to cores all see the whole node.
int default_threads(RankPlace on_node) {
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / on_node.count;
  return std::clamp(std::min(static_cast<int>(base::allowed_cores().size()), share), 1, most_threads);
}

void add_data_flags(ProgramFlags& flags, SvmOptions& options) {
  flags.text("--train", "LIBSVM", options.train, "Rows to train on, plain or compressed");
  flags.text("--test", "LIBSVM", options.test, "Rows to predict and score");
  flags.number("--rows", options.recipe.rows, 2, 1e12,
               "Make this many training rows, and a quarter as many to test");
  flags.number("--features", options.recipe.features, 1, 1e9, "Their number of features");
  flags.number("--nonzeros", options.recipe.nonzeros, 1, 1e5,
               "Make them sparse, with up to this many in a row");
  flags.number("--seed", options.problem.seed, 0, 1e15, "The seed of made rows and of the pivots");
  flags.text("--save", "FILE", options.save, "Write the model");
  flags.text("--model", "FILE", options.model, "Predict with a saved model, and do not train");
  flags.text("--predictions", "FILE", options.predictions, "Write each test row's label and decision value");
  flags.exclude("--rows", "--train");
  flags.exclude("--rows", "--test");
  flags.need("--features", "--rows");
  flags.need("--nonzeros", "--rows");
  flags.need("--model", "--test");
}

void add_solver_flags(ProgramFlags& flags, SvmProblem& problem) {
  flags.number("--cost", problem.solver.cost, 1e-9, 1e9, "C, the price of a margin's violation");
  flags.number("--gamma", problem.kernel.gamma, 1e-30, 1e30,
               "In exp(-gamma |u - v|^2); by default 1 / features");
  flags.number("--rank", problem.rank, 1, most_rank,
               "Columns of the factor, at most; by default fitted to the data");
  flags.number("--tolerance", problem.solver.tolerance, 0, 0.5, "Stop at this relative duality gap");
  flags.number("--max-iterations", problem.solver.max_iterations, 1, 1e6, "Stop after this many iterations");
  flags.number("--correctors", problem.solver.correctors, 0, 10,
               "Centrality correctors in an iteration; by default more for a higher rank");
}

void add_pipeline_flags(ProgramFlags& flags, SvmOptions& options, std::string& placement) {
  PipelineSettings& pipeline = options.pipeline;
  flags.choice("--device", options.device, {"cpu", "cuda"}, "What trains");
  flags.number("--threads", pipeline.threads, 1, most_threads, "CPU threads of each rank");
  flags.number("--block", pipeline.block_rows, 1, 1e8, "Rows in a block; by default fitted to the device");
  flags.number("--devices", options.devices, 1, 64, "GPUs of each rank; by default its share of the node's");
  flags.number("--streams", pipeline.streams, 1, 32, "Streams on each GPU");
  flags.number("--cpu-share", pipeline.cpu_share, 0, 1,
               "The share of the rows that the CPU takes beside GPUs");
  flags.choice("--factor", placement, {"auto", "device", "host", "zero-copy"},
               "Where the GPUs' rows lie; auto keeps on the host what does not fit");
  flags.number("--device-memory", pipeline.device_bytes, 1, 1e15, "Bytes to use on each GPU, at most");
}

void refuse_idle_flags(const ProgramFlags& flags, const SvmOptions& options) {
  const auto refuse = [&](std::initializer_list<const char*> names, const char* reason, const char* fix) {
    for (const std::string name : names) {
      if (flags.given(name)) throw base::BadInput(name + " has no effect " + reason, fix);
    }
  };
  if (!options.model.empty()) {
    refuse({"--train", "--save", "--cost", "--rank", "--tolerance", "--max-iterations", "--correctors",
            "--block", "--kernel", "--gamma"},
           "with --model", "leave it out, or use --save FILE in place of --model to write a new model");
    if (options.device == "cuda")
      throw base::BadInput("a saved model predicts on the CPU", "leave out --device");
  }
  if (!options.problem.kernel.rbf) refuse({"--gamma"}, "on the linear kernel", "add --kernel rbf");
  if (options.device == "cpu") {
    refuse({"--devices", "--streams", "--cpu-share", "--factor", "--device-memory"}, "on the CPU",
           "add --device cuda");
  }
}

}  // namespace

std::optional<SvmOptions> parse_options(int argc, const char* const* argv, RankPlace on_node) {
  SvmOptions options;
  options.pipeline.threads = default_threads(on_node);
  ProgramFlags flags(
      "cgc-svm", "Trains a support vector machine by an interior-point method, on ranks, threads and GPUs.",
      "  cgc-svm --train a9a --test a9a.t --kernel rbf --gamma 0.05 --save a9a.model\n"
      "  cgc-svm --model a9a.model --test a9a.t --predictions labels.txt\n"
      "  mpirun -np 4 cgc-svm --rows 1e6 --kernel rbf --rank 512 --device cuda --json");
  std::string kernel = "linear";
  std::string placement = "auto";
  add_data_flags(flags, options);
  flags.choice("--kernel", kernel, {"linear", "rbf"}, "The kernel");
  add_solver_flags(flags, options.problem);
  add_pipeline_flags(flags, options, placement);
  flags.toggle("--json", options.json, "Print the result as JSON");
  if (!flags.parse(argc, argv)) return std::nullopt;
  options.recipe.seed = options.problem.seed;
  options.problem.kernel.rbf = kernel == "rbf";
  options.pipeline.placement = placement == "device"      ? Placement::device
                               : placement == "host"      ? Placement::host
                               : placement == "zero-copy" ? Placement::zero_copy
                                                          : Placement::automatic;
  if (options.train.empty() && options.model.empty() && options.recipe.rows == 0) {
    throw base::BadInput("there are no rows to train on",
                         "read them with --train LIBSVM, make them with --rows N, or give --model FILE");
  }
  if (!options.predictions.empty() && options.test.empty() && options.recipe.rows == 0)
    throw base::BadInput("--predictions needs rows to predict", "add --test LIBSVM");
  if (options.test == "-" && (options.train == "-" || options.model == "-"))
    throw base::BadInput("standard input can be read only once", "give a file for --test");
  refuse_idle_flags(flags, options);
  return options;
}

}  // namespace perfcast::workloads::svm
