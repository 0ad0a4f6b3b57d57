// The report of an app on one machine.
#pragma once

#include "report/app.h"
#include "report/page.h"

namespace perfcast::report {

Page app_page(const AppData& app);

}  // namespace perfcast::report
