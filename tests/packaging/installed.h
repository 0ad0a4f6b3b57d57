// A fixture with Perfcast installed, and then moved to a folder whose name has a space.
#pragma once

#include <gtest/gtest.h>

#include "tests/support/sandbox.h"

namespace perfcast::tests {

class Installed : public testing::Test {
 protected:
  Installed() {
    box.output("'" CMAKE "' --install \"$BUILD\" --prefix \"$PWD/first\" && mv first 'new home'");
  }

  // The line, with the installation as $PREFIX and on PATH in place of the build.
  static std::string there(const std::string& line) {
    return R"(PREFIX="$PWD/new home"; PATH="$PREFIX/bin:${PATH#*:}"; )" + line;
  }

  Sandbox box;
};

}  // namespace perfcast::tests
