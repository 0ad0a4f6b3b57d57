#include "forecast/progress/input_names.h"

#include "forecast/progress/observation.h"

namespace perfcast::forecast {

std::string place_of(const models::ProbeModel* probe, const std::string& input) {
  if (!probe) return "";
  const auto features = features_behind(input);
  const auto found = probe->features.find(input == pace_input ? probe->point.main_loop
                                          : features.empty()  ? ""
                                                              : features.front());
  return found == probe->features.end() ? "" : found->second;
}

std::string describe_input(const std::string& input, const std::string& place) {
  if (place.empty()) return input;
  if (input == pace_input) return "seconds per iteration of the main loop";
  if (input.ends_with(as_seconds)) return "the main loop's iterations times its pace";
  if (input.ends_with(as_iterations)) return "the main loop's iterations";
  return input.substr(input.find(':') + 1);
}

}  // namespace perfcast::forecast
