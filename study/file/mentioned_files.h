// The files that a study may read, so that no result is written over one.
#pragma once

#include <filesystem>
#include <vector>

#include "study/file/study.h"

namespace perfcast::study {

// Each word of its lines, variables and values, as a path: a script, a program, data. Most name no file.
std::vector<std::filesystem::path> mentioned_files(const Study& study);

}  // namespace perfcast::study
