// A page as one HTML file that needs no other. Its text and tables can be read without JavaScript.
#pragma once

#include <string>

#include "report/page.h"

namespace perfcast::report {

// Throws Error, naming what this build lacks, if it cannot draw reports.
void require_charts();

std::string html_of(const Page& page);

}  // namespace perfcast::report
