// NVIDIA's CUPTI, found at run time: only its headers are needed to build.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>

namespace perfcast::runtime::cuda {

struct Cupti {
  decltype(&cuptiGetResultString) result_string;
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiUnsubscribe) unsubscribe;
  decltype(&cuptiEnableCallback) enable_callback;
  decltype(&cuptiActivityRegisterCallbacks) register_callbacks;
  decltype(&cuptiActivityEnable) enable;
  decltype(&cuptiActivityDisable) disable;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records;
  decltype(&cuptiActivityFlushAll) flush;
};

// The records of CUDA 11.0. Each later one has kept the fields that are read here where they were.
using KernelRecord = CUpti_ActivityKernel5;
using CopyRecord = CUpti_ActivityMemcpy3;  // A copy between devices starts the same way.

// Tries one after another until `start` succeeds. False, with a note, where none can be used.
bool load_cupti(Cupti& cupti, CUptiResult (*start)());

const char* name_of(const Cupti& cupti, CUptiResult result);

}  // namespace perfcast::runtime::cuda
