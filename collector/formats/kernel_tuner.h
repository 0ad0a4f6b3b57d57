// Kernel Tuner's cache: an entry for each configuration, with its mean time in milliseconds.
#pragma once

#include "collector/formats/run_list.h"

namespace perfcast::collector {

// An interrupted cache gives its whole entries. Throws BadInput.
Imported read_kernel_tuner(const Source& source, const ImportChoices& choices, const base::Warn& warn);

}  // namespace perfcast::collector
