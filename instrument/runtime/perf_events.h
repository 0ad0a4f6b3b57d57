// What the counters need from Linux's perf events directly, without PAPI.
#pragma once

#include <sys/types.h>

#include <span>

namespace perfcast::runtime {

// Each counter of each thread that predates the runtime's start takes a file descriptor, of which a job often
// has 1024. Later threads inherit their counters and take none.
inline constexpr int most_event_descriptors = 256;

// Fills in the process's threads, the caller first, and returns how many there are, which may be more.
int list_threads(std::span<pid_t> threads);
bool has_ended(pid_t thread);

bool has_hardware_counters();

// The kernel's own events, under PAPI's names. PAPI can follow threads only where it can also open a hardware
// counter, so these are opened here: they then work in a virtual machine, and spare loading PAPI there.
bool is_software_event(const char* name);

// The hardware events that the kernel itself names. They need no table of the processor's, as PAPI does.
bool is_generic_event(const char* name);

// Counts an event of either kind for the threads and all that they start. Returns a descriptor for each in
// `descriptors` (-1 for one that has ended), or false with errno set.
bool open_kernel_event(const char* name, std::span<const pid_t> threads, int* descriptors);

// NaN when one cannot be read, or has not counted all the time.
double read_kernel_event(std::span<const int> descriptors);

bool has_event_descriptors();

// Notes the process's perf event descriptors, and has them closed on exec.
void note_event_descriptors();

// False once the job has closed one of those, whose number may by now be that of a file of its own.
bool event_descriptors_intact();

// False once one of those has lost the hardware, and so reads as the end of a file (perf_event_open(2)).
bool event_descriptors_count();

}  // namespace perfcast::runtime
