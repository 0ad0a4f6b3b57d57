#include "study/file/resources.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "collector/command/count_names.h"

namespace perfcast::study {
namespace {

struct ResourcePattern {
  const char* before_placeholder;
  const char* names;
};

constexpr ResourcePattern ranks = {R"((?:\b(?:mpirun|mpiexec|srun)(?: -\S+(?: \d+)?)* -np?|--ntasks)[ =]*)",
                                   collector::rank_names};
constexpr ResourcePattern nodes = {"--nodes[ =]*", collector::node_names};
constexpr ResourcePattern ranks_per_node = {"(?:--ntasks-per-node|-ppn|-npernode)[ =]*",
                                            collector::ranks_per_node_names};
constexpr ResourcePattern threads = {"(?:OMP_NUM_THREADS|--cpus-per-task)[ =]*", collector::thread_names};
constexpr ResourcePattern any_cores = {"--cores[ =]*", collector::core_names};
constexpr ResourcePattern gpus = {"(?:--gpus|--gres=gpu:)[ =]*", collector::gpu_names};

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

double Resources::cores_of(const std::vector<Parameter>& parameters, const Point& point) const {
  double product = 1;
  for (const size_t index : core_factors) {
    const Expression::Value value = lookup_in(parameters, point)(parameters[index].name());
    if (const auto* count = std::get_if<double>(&value)) product *= std::max(*count, 1.0);
  }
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

}  // namespace perfcast::study
