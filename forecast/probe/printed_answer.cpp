#include "forecast/probe/printed_answer.h"

#include <nlohmann/json.hpp>

#include "slurm/memory.h"

namespace perfcast::forecast {

Probed probed_from(const nlohmann::json& said) {
  const auto bound = [&](const char* name) {
    return said.at(name).is_null() ? INFINITY : said.at(name).get<double>();
  };
  const auto text = [&](const char* name) {
    return said.at(name).is_null() ? "" : said.at(name).get<std::string>();
  };
  Probed probed{.prediction = {said.at("seconds"), said.at("low"), bound("high"), bound("request_seconds")},
                .nodes = said.at("nodes"),
                .caveats = said.at("caveats"),
                .advice = text("advice"),
                .probe_seconds = said.at("probe_seconds")};
  probed.incidents.doubts = said.at("doubts");
  probed.incidents.is_out_of_memory = said.at("out_of_memory");
  probed.incidents.memory_doubt = text("memory_doubt");
  if (said.at("memory_bytes").is_null()) return probed;
  probed.memory = {said.at("memory_bytes"), slurm::parse_memory(text("request_memory")).value_or(INFINITY)};
  if (!said.at("gpu_memory_bytes").is_null()) probed.memory->gpu_bytes = bound("gpu_memory_bytes");
  return probed;
}

}  // namespace perfcast::forecast
