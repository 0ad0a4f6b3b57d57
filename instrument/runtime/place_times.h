// Time by loop and function, from samples of the threads' stacks of places.
#pragma once

#include <cstdint>

#include "instrument/trace/places.h"
#include "instrument/trace/writer.h"

namespace perfcast::runtime {

// Copies a file's table, as the file may be unloaded, and gives it its number. Needs the recorder's lock.
void add_places(trace::Places& places);

// Gives the time since the last sample to where each thread is now, and returns the pause until the next.
// Only one thread calls it.
uint64_t sample_places(uint64_t elapsed_ns);

// Writes a record of the times so far, if there are any.
void write_places(trace::Writer& writer, uint64_t elapsed_ns);

// In the child of a fork.
void forget_places();

}  // namespace perfcast::runtime
