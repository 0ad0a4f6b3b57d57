// Writes a learnt model as text: KIND ID NUMBER... on each line, by the input's own ids.
#pragma once

#include "workloads/paramserver/learners/learner.h"
#include "workloads/program/output_file.h"

namespace perfcast::workloads::paramserver {

// Collective. Only rank 0 has the file, and holds one part at a time to sort it. `comment` is the first line.
void write_model(OutputFile* file, const std::string& comment, const std::vector<ModelPart>& parts);

}  // namespace perfcast::workloads::paramserver
