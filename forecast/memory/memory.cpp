#include "forecast/memory/memory.h"

#include <algorithm>

#include "collector/profile/gpu_activity.h"
#include "forecast/parameters/examples.h"
#include "instrument/trace/system_features.h"

namespace perfcast::forecast {
namespace {

// For what differs from run to run, the kernel's page tables, and a peak between two samples.
constexpr double memory_margin = 1.15;
// Perfcast's own processes are in the job too.
constexpr double own_bytes = 16 << 20;

}  // namespace

double memory_limit(double peak_bytes) { return memory_margin * peak_bytes + own_bytes; }

std::optional<Memory> measured_memory(const collector::Profile& profile, bool is_whole) {
  const auto peak = std::ranges::find(profile.features, trace::node_memory_bytes, &collector::Feature::name);
  if (peak == profile.features.end()) return std::nullopt;
  Memory memory{peak->max, is_whole ? memory_limit(peak->max) : INFINITY};
  for (const collector::GpuDevice& device : collector::gpu_activity(profile).devices)
    memory.gpu_bytes = std::max(memory.gpu_bytes, device.peak_memory_bytes);
  return memory;
}

std::vector<std::optional<Memory>> modelled_memory(const models::MemoryModel& model,
                                                   const std::vector<models::Question>& questions) {
  constexpr double any_confidence = 0.9;
  const std::vector<std::string> required = model.node.required();
  const std::vector<models::Prediction> nodes = model.node.predict(questions, any_confidence);
  const auto gpus =
      model.gpu ? model.gpu->predict(questions, any_confidence) : std::vector<models::Prediction>();
  std::vector<std::optional<Memory>> answers(questions.size());
  for (size_t i = 0; i < questions.size(); ++i) {
    if (!std::ranges::all_of(required,
                             [&](const std::string& input) { return questions[i].inputs.contains(input); }))
      continue;
    const models::Prediction& node = nodes[i];
    answers[i] = {node.no_limit ? node.low : node.seconds,
                  std::max(memory_limit(node.seconds), node.limit + own_bytes),
                  model.gpu ? std::optional(gpus[i].seconds) : std::nullopt};
  }
  return answers;
}

std::vector<std::optional<Memory>> memory_from_parameters(const models::Model& model,
                                                          const std::vector<base::Params>& all) {
  if (!model.target.is_time() || !model.by_parameters || !model.by_parameters->memory)
    return std::vector<std::optional<Memory>>(all.size());
  std::vector<models::Question> questions;
  questions.reserve(all.size());
  for (const base::Params& params : all) questions.push_back({inputs_from(params)});
  return modelled_memory(*model.by_parameters->memory, questions);
}

}  // namespace perfcast::forecast
