// The perfcast program: runs a subcommand, and turns its error into a message and an exit status.
#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "cli/description.h"
#include "cli/output.h"
#include "cli/subcommands.h"

const std::vector<perfcast::cli::Subcommand>& perfcast::cli::all_subcommands() {
  static const std::vector<Subcommand> subcommands = {
      run_command,        watch_command,        runs_command,          show_command,
      diff_command,       report_command,       import_command,        export_command,
      train_command,      predict_command,      submit_command,        scale_command,
      advise_command,     sweep_command,        learn_command,         tune_command,
      trial_command,      jobs_command,         jobs_evaluate_command, jobs_simulate_command,
      jobs_train_command, jobs_predict_command, jobs_serve_command,    delete_command,
      merge_command,      models_command,       convert_command,       doctor_command,
      completion_command, manual_command,
  };
  return subcommands;
}

int main(int argc, char** argv) {
  using namespace perfcast;
  using namespace perfcast::cli;
  try {
    const int status = dispatch(all_subcommands(), {argv + 1, argv + argc});
    if (std::fflush(stdout) != 0)
      throw base::Error(fmt::format("cannot write the output: {}", std::strerror(errno)));
    if (std::ferror(stdout) != 0) throw base::Error("cannot write the output");
    return status;
  } catch (const base::BadInput& fault) {
    report_error(fault.what(), fault.fix());
    return 2;
  } catch (const base::Error& fault) {
    report_error(fault.what(), fault.fix());
  } catch (const std::bad_alloc&) {
    report_error("out of memory", "give it a smaller input, or more memory");
  } catch (const std::exception& fault) {
    report_error(fault.what(), "");
  }
  return 1;
}
