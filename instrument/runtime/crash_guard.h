// Saves the trace when the job crashes, then lets the signal do what it would have done.
#pragma once

namespace perfcast::runtime {

// Steps in front of whatever handles SIGSEGV, SIGABRT and their like now, for one signal.
void guard_crashes();

// Puts back what was there, for code that installs its handlers only where it finds none.
void release_crashes();

}  // namespace perfcast::runtime
