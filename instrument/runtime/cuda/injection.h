// The way from the library that the CUDA driver loads into the preloaded runtime.
#pragma once

// Starts the CUPTI adapter. The driver is starting, and takes no calls yet.
extern "C" [[gnu::visibility("default")]] void perfcast_cuda_starting_v1();
