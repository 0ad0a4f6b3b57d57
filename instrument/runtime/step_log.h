// In the job's own shell and its subshells, writes the log of instrument/trace/step_log.h. Elsewhere it does
// nothing. The caller may be a child of vfork or a signal handler.
#pragma once

namespace perfcast::runtime {

// Around an exec. Both keep errno.
void note_step_start(char* const* words);
void note_failed_start();

}  // namespace perfcast::runtime
