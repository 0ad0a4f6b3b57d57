// The environment variables that steer the runtime and the pass.
#pragma once

namespace perfcast::trace {

// Absolute path of the folder in which each process writes its trace. Unset or empty, the runtime stays
// idle.
inline constexpr const char* folder_variable = "PERFCAST_TRACE_DIR";

// PAPI events, separated by commas, or "none". Unset, the runtime tries a default set.
inline constexpr const char* counters_variable = "PERFCAST_COUNTERS";

// The CUDA driver loads the library that this names, and calls its InitializeInjection.
inline constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

// The path of a libcupti, or "none" to leave the GPU unrecorded. Unset, the runtime looks for one.
inline constexpr const char* cupti_variable = "PERFCAST_CUPTI";

// The runtime sets it in srun, for its tasks: to the moment at which srun started, in seconds since 1970, or
// to `inside_allocation` where it need not queue. The first task makes a symbolic link of that name to the
// moment of its own start, in `steps_folder` of the trace folder.
inline constexpr const char* srun_variable = "PERFCAST_SRUN";
inline constexpr const char* inside_allocation = "allocated";
inline constexpr const char* steps_folder = "steps";
// Where srun has queued, a second link with this extension leads to the id of its job.
inline constexpr const char* job_mark_extension = ".job";

// When it is 1, standard output is written line by line also where it is a pipe. With 2, not into a filter.
inline constexpr const char* line_buffer_variable = "PERFCAST_LINE_BUFFER";

// "off" leaves Python's code as it is. Else it lists installed packages, separated by commas, whose loops are
// followed as the user's own are.
inline constexpr const char* python_variable = "PERFCAST_PYTHON";

// While compiling: a file with the names of the only features to instrument, one a line.
inline constexpr const char* keep_variable = "PERFCAST_KEEP";

// For ASAN_OPTIONS: GCC's AddressSanitizer refuses to start behind a preloaded library.
inline constexpr const char* asan_option = "verify_asan_link_order=0";

inline constexpr const char* runtime_library = "libperfcast_runtime.so";
inline constexpr const char* injection_library = "libperfcast_injection.so";

}  // namespace perfcast::trace
