#include "forecast/training/memory_training.h"

#include <algorithm>

namespace perfcast::forecast {

std::optional<models::MemoryModel> train_memory(const std::vector<models::Example>& examples,
                                                std::span<const std::string> run_ids, const RunPeaks& peaks,
                                                const models::FitOptions& options) {
  const auto fit = [&](const auto& bytes_of) -> std::optional<models::Regression> {
    std::vector<models::Example> own;
    for (size_t i = 0; i < examples.size(); ++i) {
      const auto peak = peaks.find(run_ids[i]);
      if (peak == peaks.end() || bytes_of(peak->second) <= 0) continue;
      // A run that was cut short, by its memory or by anything else, may have needed more.
      models::Example& example = own.emplace_back(examples[i]);
      example.question.elapsed = 0;
      example.seconds = bytes_of(peak->second);
    }
    if (std::ranges::count(own, false, &models::Example::lower_bound) < ptrdiff_t{models::minimum_examples})
      return std::nullopt;
    return models::Regression::fit(own, options);
  };
  std::optional<models::Regression> node = fit([](const Memory& peak) { return peak.bytes; });
  if (!node) return std::nullopt;
  return models::MemoryModel{std::move(*node),
                             fit([](const Memory& peak) { return peak.gpu_bytes.value_or(0); })};
}

}  // namespace perfcast::forecast
