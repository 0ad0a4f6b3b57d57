// What `predict SCRIPT` and `submit` say of a batch script.
#pragma once

#include "forecast/batch/plan.h"

namespace perfcast::cli {

void print_script_answer(const forecast::ScriptJob& job, const forecast::ScriptRequest& request,
                         double confidence);

// It has the fields of any probe.
nlohmann::json script_answer_json(const forecast::ScriptJob& job, const forecast::ScriptRequest& request,
                                  double confidence);

}  // namespace perfcast::cli
