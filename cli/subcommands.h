// The subcommands, each defined in the file of its name.
#pragma once

#include "cli/command.h"

namespace perfcast::cli {

extern const Subcommand run_command;
extern const Subcommand watch_command;
extern const Subcommand runs_command;
extern const Subcommand show_command;
extern const Subcommand diff_command;
extern const Subcommand report_command;
extern const Subcommand import_command;
extern const Subcommand export_command;
extern const Subcommand convert_command;
extern const Subcommand delete_command;
extern const Subcommand merge_command;
extern const Subcommand models_command;
extern const Subcommand train_command;
extern const Subcommand predict_command;
extern const Subcommand submit_command;
extern const Subcommand scale_command;
extern const Subcommand jobs_command;
extern const Subcommand advise_command;
extern const Subcommand sweep_command;
extern const Subcommand learn_command;
extern const Subcommand tune_command;
extern const Subcommand trial_command;
extern const Subcommand jobs_evaluate_command;
extern const Subcommand jobs_simulate_command;
extern const Subcommand jobs_train_command;
extern const Subcommand jobs_predict_command;
extern const Subcommand jobs_serve_command;
extern const Subcommand doctor_command;
extern const Subcommand completion_command;
extern const Subcommand manual_command;

}  // namespace perfcast::cli
