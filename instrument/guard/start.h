// The last steps before a job's or a task's program. They run under the guard, and so in the job's view.
#pragma once

#include "instrument/guard/invocation.h"

namespace perfcast::guard {

// A descriptor that the job was given must neither change a real file nor move the giver's place in it.
void replace_inherited_descriptors(bool is_first);

// Takes over what Slurm would have done for the task, and runs the command.
[[noreturn]] void run_command(const Invocation& invocation);

// As a command that has done its work.
[[noreturn]] void stand_in_for_held_command();

}  // namespace perfcast::guard
