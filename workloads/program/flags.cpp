#include "workloads/program/flags.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/number.h"
#include "workloads/program/output.h"

namespace perfcast::workloads {
namespace {

CLI::Option* add_value(CLI::App& app, const std::string& name, const std::string& help,
                       const std::function<void(const std::string&)>& store) {
  const auto store_last = [store](const CLI::results_t& texts) {
    store(texts.back());
    return true;
  };
  return app.add_option(name, CLI::callback_t(store_last), help);
}

base::BadInput refusal(const std::string& name, const std::string& text, const std::string& wanted) {
  return base::BadInput(fmt::format("{} cannot be '{}'", name, text), "give " + wanted);
}

}  // namespace

ProgramFlags::ProgramFlags(const std::string& program, const std::string& description,
                           const std::string& examples)
    : app_(std::make_unique<CLI::App>(description, program)) {
  app_->footer("Examples:\n" + examples);
}

ProgramFlags::~ProgramFlags() = default;

void ProgramFlags::add_number(const std::string& name, Range range, double preset, const std::string& help,
                              const std::function<void(double)>& store) {
  CLI::Option* const option = add_value(*app_, name, help, [=](const std::string& text) {
    const auto value = base::parse_number(text);
    if (!value || *value < range.least || *value > range.most ||
        (range.whole && *value != std::floor(*value))) {
      throw refusal(
          name, text,
          fmt::format("a {}number from {} to {}", range.whole ? "whole " : "", range.least, range.most));
    }
    store(*value);
  });
  option->type_name("N");
  if (preset >= range.least) option->default_str(fmt::format("{}", preset));
}

void ProgramFlags::text(const std::string& name, const std::string& kind, std::string& target,
                        const std::string& help) {
  CLI::Option* const option = add_value(*app_, name, help, [name, kind, &target](const std::string& text) {
    if (text.empty()) throw refusal(name, text, fmt::format("{} {}", name, kind));
    target = text;
  });
  option->type_name(kind)->default_str(target);
}

void ProgramFlags::choice(const std::string& name, std::string& target,
                          const std::vector<std::string>& choices, const std::string& help) {
  CLI::Option* const option = add_value(*app_, name, help, [name, choices, &target](const std::string& text) {
    if (std::ranges::find(choices, text) == choices.end()) {
      throw refusal(name, text, fmt::format("one of {}", fmt::join(choices, ", ")));
    }
    target = text;
  });
  option->type_name(fmt::format("{}", fmt::join(choices, "|")))->default_str(target);
}

void ProgramFlags::toggle(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

void ProgramFlags::require(const std::string& name) { app_->get_option(name)->required(); }

void ProgramFlags::exclude(const std::string& name, const std::string& other) {
  app_->get_option(name)->excludes(app_->get_option(other));
}

void ProgramFlags::need(const std::string& name, const std::string& other) {
  app_->get_option(name)->needs(app_->get_option(other));
}

bool ProgramFlags::parse(int argc, const char* const* argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    print_once(app_->help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw base::BadInput(error.what(), fmt::format("see: {} --help", app_->get_name()));
  }
  return true;
}

bool ProgramFlags::given(const std::string& name) const { return app_->count(name) > 0; }

}  // namespace perfcast::workloads
