#include "study/file/resources.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace perfcast::study {
namespace {

struct ResourcePattern {
  const char* before_placeholder;
  const char* names;
};

constexpr ResourcePattern ranks = {R"((?:\b(?:mpirun|mpiexec|srun)(?: -\S+(?: \d+)?)* -np?|--ntasks)[ =]*)",
                                   "(n|num)?_?(mpi_?)?(ranks|procs|processes|tasks)|np"};
constexpr ResourcePattern nodes = {"--nodes[ =]*", "(n|num)?_?nodes"};
constexpr ResourcePattern ranks_per_node = {"(?:--ntasks-per-node|-ppn|-npernode)[ =]*",
                                            "ppn|n?(ranks|tasks)_per_node"};
constexpr ResourcePattern threads = {"(?:OMP_NUM_THREADS|--cpus-per-task)[ =]*", "(omp_?)?(n|num)?_?threads"};
constexpr ResourcePattern any_cores = {"--cores[ =]*", "(n|num)?_?(cores|cpus)"};
constexpr ResourcePattern gpus = {"(?:--gpus|--gres=gpu:)[ =]*", "(n|num)?_?gpus"};

std::optional<size_t> find(const ResourcePattern& kind, const std::vector<Parameter>& parameters,
                           const std::string& lines) {
  std::string placed;
  RE2::PartialMatch(
      lines, RE2(fmt::format(R"({}["']?\{{([^{{}}]+)\}})", kind.before_placeholder), RE2::Latin1), &placed);
  const RE2 usual(fmt::format("(?i){}", kind.names));
  std::optional<size_t> named;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].is_word()) continue;
    if (parameters[i].name() == placed) return i;
    if (!named && RE2::FullMatch(parameters[i].name(), usual)) named = i;
  }
  return named;
}

}  // namespace

double Resources::cores_of(const Point& point) const {
  double product = 1;
  for (const size_t index : core_factors) product *= std::max(point[index], 1.0);
  return product;
}

Resources resources_of(const Study& study) {
  const std::vector<Parameter>& parameters = study.problem.space.parameters();
  std::string lines = fmt::format("{} {}", study.recipe.command, fmt::join(study.sbatch, " "));
  for (const auto& [name, value] : study.recipe.environment) lines += fmt::format(" {}={}", name, value);
  const auto add = [&](std::set<size_t>& to, std::initializer_list<ResourcePattern> kinds) {
    for (const ResourcePattern& kind : kinds) {
      if (const auto index = find(kind, parameters, lines)) to.insert(*index);
    }
  };
  Resources resources;
  add(resources.core_factors, {ranks});
  if (resources.core_factors.empty()) add(resources.core_factors, {nodes, ranks_per_node});
  add(resources.core_factors, {threads});
  if (resources.core_factors.empty()) add(resources.core_factors, {any_cores});
  add(resources.counts, {ranks, nodes, ranks_per_node, threads, any_cores, gpus});
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].is_word() && study.cost && study.cost->names().contains(parameters[i].name()))
      resources.counts.insert(i);
  }
  return resources;
}

std::vector<std::string> usual_counts(const std::set<std::string>& names) {
  std::vector<std::string> counts;
  for (const ResourcePattern& kind : {ranks, nodes, ranks_per_node, threads, any_cores, gpus}) {
    const RE2 usual(fmt::format("(?i){}", kind.names));
    for (const std::string& name : names) {
      if (RE2::FullMatch(name, usual)) counts.push_back(name);
    }
  }
  return counts;
}

}  // namespace perfcast::study
