// Gives a real file a private twin in the scratch folder before the job changes it.
#pragma once

#include "instrument/runtime/overlay/place.h"

namespace perfcast::overlay {

enum class Content { keep, drop };

// Afterwards place.shown() is in the scratch folder. Ranks that race all end up with the same twin.
int copy_up(Place& place, Content content);

}  // namespace perfcast::overlay
