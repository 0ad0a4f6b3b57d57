// A model's inputs as people read them.
#pragma once

#include <string>

#include "models/model.h"

namespace perfcast::forecast {

// "heat.c:42"; empty for a parameter, where `probe` is null, and for an input that has no place.
std::string place_of(const models::ProbeModel* probe, const std::string& input);

// In the source's words: the place stands for the file in the name.
std::string describe_input(const std::string& input, const std::string& place);

}  // namespace perfcast::forecast
