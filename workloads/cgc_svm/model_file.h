// The model as text, with every digit.
//   cgc-svm model 1
//   kernel rbf GAMMA              or: kernel linear
//   classes NEGATIVE POSITIVE
//   bias NUMBER
//   WEIGHT FEATURE:VALUE...       for each point
//   end
#pragma once

#include "workloads/cgc_svm/solver/model.h"
#include "workloads/program/output_file.h"

namespace perfcast::workloads::svm {

struct Classifier {
  SvmModel model;
  Classes classes;
};

void write_model(const Classifier& classifier, OutputFile& file);
// Collective; only rank 0 opens the file. Throws BadInput.
Classifier read_model(const std::string& path);

}  // namespace perfcast::workloads::svm
