// T1, the input format of the open autotuning schemas. Its search space becomes the settings of a study.
#pragma once

#include <filesystem>

#include "study/file/settings.h"

namespace perfcast::study {

// Whether it holds JSON, where a study holds TOML. A pipe is not looked into.
bool is_t1_file(const std::filesystem::path& path);

// The app, the parameters, the constraints and a default that is allowed. Throws BadInput.
Setting read_t1(const std::string& path, const base::Warn& warn);

// Those settings as a study file. Without a command, it has a comment in its place.
std::string study_text(const Setting& space, const std::string& command);

}  // namespace perfcast::study
