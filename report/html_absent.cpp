// Stands for html.cpp in a build that lacks a library.
#include "base/error.h"
#include "report/html.h"

namespace perfcast::report {

void require_charts() {
  throw base::Error("this Perfcast cannot draw reports, as it was built without " MISSING_LIBRARY,
                    MISSING_LIBRARY_FIX ", and build it again");
}

std::string html_of(const Page& /*page*/) {
  require_charts();
  return {};
}

}  // namespace perfcast::report
