#include "forecast/parameters.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/number.h"

namespace perfcast::forecast {
namespace {

void check_known(const models::Model& model, const collector::Params& params) {
  std::vector<std::string> names;
  for (const auto& [name, fixed] : parameter_part(model).parameters) names.push_back(name);
  for (const auto& [name, value] : params) {
    if (std::ranges::count(names, name) > 0) continue;
    throw base::BadInput(fmt::format("{} has no parameter {}", model.app, name),
                         names.empty() ? "its runs were recorded without --param"
                                       : fmt::format("its parameters are: {}", fmt::join(names, ", ")));
  }
}

models::Question ask(const models::Model& model, const std::vector<std::string>& required,
                     const collector::Params& params) {
  models::Question question{inputs_from(params)};
  std::vector<std::string> missing = required;
  std::erase_if(missing, [&](const std::string& name) { return question.inputs.contains(name); });
  if (missing.empty()) return question;
  throw base::BadInput(fmt::format("the model of {} needs {}", model.app, fmt::join(missing, ", ")),
                       fmt::format("add --param {}=VALUE", missing.front()));
}

// The regression leaves out a parameter that never varied, so it cannot tell when that one does.
std::vector<models::Prediction> answer(const models::ParameterModel& model,
                                       const std::vector<models::Question>& questions, double confidence) {
  std::vector<models::Prediction> predictions = model.regression.predict(questions, confidence);
  for (size_t i = 0; i < questions.size(); ++i) {
    for (const auto& [name, value] : questions[i].inputs) {
      const auto& fixed = model.parameters.at(name);
      if (!fixed || *fixed == value || std::ranges::count(predictions[i].outside, name) > 0) continue;
      predictions[i].outside.push_back(name);
      predictions[i].extrapolating = true;
    }
  }
  return predictions;
}

}  // namespace

const models::ParameterModel& parameter_part(const models::Model& model) {
  if (model.by_parameters) return *model.by_parameters;
  throw base::BadInput(
      fmt::format("the model of {} knows no parameters, as its runs were recorded without --param",
                  model.app),
      fmt::format("probe the job with: perfcast predict {} -- COMMAND", model.app));
}

models::Inputs inputs_from(const collector::Params& params) {
  models::Inputs inputs;
  for (const auto& [name, text] : params) {
    const auto number = base::parse_number(text);
    if (!text.empty()) inputs[name] = number ? models::Value(*number) : models::Value(text);
  }
  return inputs;
}

models::Prediction predict_from_parameters(const models::Model& model, const collector::Params& params,
                                           double confidence) {
  return predict_from_parameters(model, std::vector{params}, confidence).front();
}

std::vector<models::Prediction> predict_from_parameters(const models::Model& model,
                                                        const std::vector<collector::Params>& all,
                                                        double confidence) {
  const models::ParameterModel& part = parameter_part(model);
  const std::vector<std::string> required = part.regression.required();
  std::vector<models::Question> questions;
  for (const collector::Params& params : all) {
    check_known(model, params);
    questions.push_back(ask(model, required, params));
  }
  return answer(part, questions, confidence);
}

std::vector<models::Prediction> predict_from_table(const models::Model& model, const base::Table& table,
                                                   const collector::Params& fixed, double confidence,
                                                   const base::Warn& warn) {
  const models::ParameterModel& part = parameter_part(model);
  check_known(model, fixed);
  std::map<size_t, std::string> parameter_in;
  for (const auto& [name, unused] : part.parameters) {
    const auto column = table.find_column(name);
    if (column && (table.columns[*column] == name || !part.parameters.contains(table.columns[*column])))
      parameter_in[*column] = name;
  }
  const std::vector<std::string> required = part.regression.required();
  std::vector<models::Question> questions;
  const auto at_row = [&](const base::Row& row, const auto& work) {
    try {
      work();
    } catch (const base::BadInput& fault) {
      throw base::BadInput(
          fmt::format("{}:{}: {}", table.source, row.line, fault.what()),
          "give each of the model's parameters a column, and a value like those it was trained on");
    }
  };
  for (const base::Row& row : table.rows) {
    collector::Params params = fixed;
    for (const auto& [column, name] : parameter_in) params.try_emplace(name, row.cells[column]);
    at_row(row, [&] { questions.push_back(ask(model, required, params)); });
  }
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (parameter_in.contains(column) || column == table.find_column("time")) continue;
    warn(fmt::format("{} has no parameter {}, so that column is passed over", model.app,
                     table.columns[column]));
  }
  try {
    return answer(part, questions, confidence);
  } catch (const base::BadInput&) {
    // All rows at once are much quicker, but do not say which is at fault.
    for (size_t i = 0; i < questions.size(); ++i)
      at_row(table.rows[i], [&] { answer(part, {questions[i]}, confidence); });
    throw;
  }
}

}  // namespace perfcast::forecast
