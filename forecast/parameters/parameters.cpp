#include "forecast/parameters/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/size.h"

namespace perfcast::forecast {
namespace {

void check_known(const models::Model& model, const base::Params& params) {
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
                     const base::Params& params) {
  models::Question question{inputs_from(params)};
  std::vector<std::string> missing = required;
  std::erase_if(missing, [&](const std::string& name) { return question.inputs.contains(name); });
  if (missing.empty()) return question;
  throw base::BadInput(fmt::format("the model of {} needs {}", model.app, fmt::join(missing, ", ")),
                       fmt::format("add --param {}=VALUE", missing.front()));
}

bool is_same(const models::Value& fixed, const models::Value& asked) {
  const auto sides = [](const models::Value& value) {
    const auto* word = std::get_if<std::string>(&value);
    return word != nullptr ? base::parse_shape(*word) : std::vector{std::get<double>(value)};
  };
  return fixed == asked || (!sides(fixed).empty() && sides(fixed) == sides(asked));
}

// The regression may leave out a parameter that never varied, and then cannot tell when that one does.
std::vector<models::Prediction> answer(const models::Model& whole,
                                       const std::vector<models::Question>& questions, double confidence) {
  const models::ParameterModel& model = parameter_part(whole);
  std::vector<models::Prediction> predictions = model.regression.predict(questions, confidence);
  for (size_t i = 0; i < questions.size(); ++i) {
    if (!whole.target.is_time()) {
      predictions[i].limit = INFINITY;
      predictions[i].no_limit.reset();
    }
    for (const auto& [name, value] : questions[i].inputs) {
      const auto& fixed = model.parameters.at(name);
      if (!fixed || is_same(*fixed, value) || std::ranges::count(predictions[i].outside, name) > 0) continue;
      predictions[i].outside.push_back(name);
      predictions[i].extrapolating = true;
    }
  }
  return predictions;
}

base::Table with_fixed(base::Table table, const std::map<size_t, std::string>& parameter_in,
                       base::Params fixed) {
  for (const auto& [column, name] : parameter_in) {
    const auto given = fixed.extract(name);
    for (size_t row = 0; given && row < table.rows.size(); ++row)
      table.rows[row].cells[column] = given.mapped();
  }
  return table;
}

}  // namespace

const models::ParameterModel& parameter_part(const models::Model& model) {
  if (model.by_parameters) return *model.by_parameters;
  throw base::BadInput(
      fmt::format("the model of {} knows no parameters, as its runs were recorded without --param",
                  model.app),
      fmt::format("probe the job with: perfcast predict {} -- COMMAND", model.app));
}

models::Prediction predict_from_parameters(const models::Model& model, const base::Params& params,
                                           double confidence) {
  return predict_from_parameters(model, std::vector{params}, confidence).front();
}

std::vector<models::Prediction> predict_from_parameters(const models::Model& model,
                                                        const std::vector<base::Params>& all,
                                                        double confidence) {
  const models::ParameterModel& part = parameter_part(model);
  const std::vector<std::string> required = part.regression.required();
  std::vector<models::Question> questions;
  for (const base::Params& params : all) {
    check_known(model, params);
    questions.push_back(ask(model, required, params));
  }
  return answer(model, questions, confidence);
}

TableAnswers predict_from_table(const models::Model& model, const base::Table& table,
                                const base::Params& fixed, double confidence, const base::Warn& warn) {
  const models::ParameterModel& part = parameter_part(model);
  check_known(model, fixed);
  std::map<size_t, std::string> parameter_in;
  for (const auto& [name, unused] : part.parameters) {
    const auto column = table.find_column(name);
    if (column && (table.columns[*column] == name || !part.parameters.contains(table.columns[*column])))
      parameter_in[*column] = name;
  }
  const std::vector<std::string> required = part.regression.required();
  TableAnswers asked{.table = with_fixed(table, parameter_in, fixed)};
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
    base::Params& params = asked.params.emplace_back(fixed);
    for (const auto& [column, name] : parameter_in) params.try_emplace(name, row.cells[column]);
    at_row(row, [&] { questions.push_back(ask(model, required, params)); });
  }
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (parameter_in.contains(column) || column == table.find_column("time")) continue;
    warn(fmt::format("{} has no parameter {}, so that column is passed over", model.app,
                     table.columns[column]));
  }
  try {
    asked.predictions = answer(model, questions, confidence);
    return asked;
  } catch (const base::BadInput&) {
    // All rows at once are much quicker, but do not say which is at fault.
    for (size_t i = 0; i < questions.size(); ++i)
      at_row(table.rows[i], [&] { answer(model, {questions[i]}, confidence); });
    throw;
  }
}

}  // namespace perfcast::forecast
