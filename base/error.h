// The errors that reach the user: what went wrong and, where there is one, the next step.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

namespace perfcast::base {

// Something could not be done. A command that ends on it exits with 1.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, std::string fix = {})
      : std::runtime_error(what), fix_(std::move(fix)) {}

  const std::string& fix() const { return fix_; }

 private:
  std::string fix_;
};

// The user's flags or files are at fault. A command that ends on it exits with 2.
// A fault in a file starts with "FILE:LINE: ".
class BadInput : public Error {
 public:
  using Error::Error;
};

// Takes a sentence about something that went wrong and did not stop the work.
using Warn = std::function<void(const std::string&)>;

}  // namespace perfcast::base
