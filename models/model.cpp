// The file is a line, "perfcast model VERSION CHECKSUM", then one CBOR document. storage.cpp says how the
// versions differ.
#include "models/model.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/normal.h"
#include "base/text.h"
#include "models/regression/calibration.h"
#include "models/regression/forecasts.h"

namespace perfcast::models {
namespace {

using nlohmann::json;

constexpr std::string_view magic = "perfcast model ";
constexpr int model_version = 4;
constexpr size_t largest_file = size_t{64} << 20;

void encode_memory(const std::optional<MemoryModel>& memory, json& part) {
  if (memory) part["memory"] = memory->node.to_json();
  if (memory && memory->gpu) part["gpu_memory"] = memory->gpu->to_json();
}

std::optional<MemoryModel> decode_memory(const json& part) {
  if (!part.contains("memory")) return std::nullopt;
  MemoryModel memory{Regression::from_json(part.at("memory"))};
  if (part.contains("gpu_memory")) memory.gpu = Regression::from_json(part.at("gpu_memory"));
  return memory;
}

json encode(const Model& model) {
  json all = {{"app", model.app}, {"machine", model.machine}, {"last_run", model.last_run}};
  json& target = all["objective"];  // null for the time
  if (!model.target.is_time()) target = {{"name", model.target.name}, {"unit", name_of(model.target.unit)}};
  if (model.target.kind == TargetKind::memory) target["memory"] = true;
  if (model.source) all["source"] = {{"app", model.source->app}, {"machine", model.source->machine}};
  if (const auto& part = model.by_parameters) {
    json parameters = json::object();
    for (const auto& [name, value] : part->parameters) {
      parameters[name] = value ? std::visit([](const auto& fixed) { return json(fixed); }, *value) : json();
    }
    all["by_parameters"] = {{"regression", part->regression.to_json()}, {"parameters", parameters}};
    encode_memory(part->memory, all["by_parameters"]);
  }
  if (const auto& part = model.by_probe) {
    all["by_probe"] = {{"regression", part->regression.to_json()},
                       {"stage", part->point.stage},
                       {"main_loop", part->point.main_loop},
                       {"anchor", part->point.anchor},
                       {"uses_mpi", part->point.uses_mpi},
                       {"noise", part->noise},
                       {"constants", part->constants},
                       {"features", part->features},
                       {"sources", part->sources}};
    if (part->course) all["by_probe"]["course"] = *part->course;
    encode_memory(part->memory, all["by_probe"]);
  }
  return all;
}

Model decode(const json& all) {
  Model model{all.at("app"), all.at("machine")};
  model.last_run = all.value("last_run", "");
  if (const auto objective = all.find("objective"); objective == all.end()) {
    // Before version 3, only the name that `learn` gave it tells, and that it is of no stored runs.
    if (model.app.ends_with("-objective") && model.last_run.empty())
      model.target = {TargetKind::objective, "the objective", TargetUnit::unknown};
  } else if (!objective->is_null()) {
    model.target = {objective->contains("memory") ? TargetKind::memory : TargetKind::objective,
                    objective->at("name"), target_unit_named(objective->at("unit").get<std::string>())};
  }
  if (const auto source = all.find("source"); source != all.end())
    model.source = {source->at("app"), source->at("machine")};
  if (const auto part = all.find("by_parameters"); part != all.end()) {
    model.by_parameters = {Regression::from_json(part->at("regression"))};
    model.by_parameters->memory = decode_memory(*part);
    for (const auto& [name, value] : part->at("parameters").items()) {
      auto& fixed = model.by_parameters->parameters[name];
      if (value.is_number()) fixed = value.get<double>();
      if (value.is_string()) fixed = value.get<std::string>();
    }
  }
  if (const auto part = all.find("by_probe"); part != all.end()) {
    model.by_probe = {Regression::from_json(part->at("regression")),
                      {part->at("stage"), part->at("main_loop"), part->at("anchor"), part->at("uses_mpi")},
                      part->at("noise"),
                      part->at("constants"),
                      part->at("features"),
                      part->at("sources")};
    model.by_probe->memory = decode_memory(*part);
    if (part->contains("course")) model.by_probe->course = part->at("course").get<Course>();
  }
  return model;
}

}  // namespace

Prediction predict(const ProbeModel& model, const Question& question, double confidence) {
  Prediction prediction = model.regression.predict({question}, confidence).front();
  const double seconds = prediction.seconds;
  const double deviation = std::numbers::sqrt2 * model.noise * std::max(1 - question.elapsed / seconds, 0.0);
  const auto margin = [&](double bound, double chance) {
    return std::exp(std::hypot(std::log(bound / seconds), base::normal_margin(chance) * deviation));
  };
  constexpr double limit_as_two_sided = 2 * limit_confidence - 1;
  prediction.low = seconds / margin(prediction.low, confidence);
  prediction.high = seconds * margin(prediction.high, confidence);
  prediction.limit = seconds * margin(prediction.limit, limit_as_two_sided);
  return prediction;
}

std::string_view name_of(TargetUnit unit) {
  return unit == TargetUnit::seconds ? "seconds" : unit == TargetUnit::bytes ? "bytes" : "";
}

TargetUnit target_unit_named(std::string_view name) {
  return name == "seconds" ? TargetUnit::seconds : name == "bytes" ? TargetUnit::bytes : TargetUnit::unknown;
}

bool is_of_forecasts(const Model& model) {
  return model.by_parameters && forecast_deviation(model.by_parameters->regression);
}

size_t runs_of(const Model& model) {
  return std::max(model.by_parameters ? model.by_parameters->regression.examples() : 0,
                  model.by_probe ? model.by_probe->regression.examples() : 0);
}

void save_model(const Model& model, const std::filesystem::path& path) {
  std::string body;
  json::to_cbor(encode(model), body);
  base::write_file(path, fmt::format("{}{} {:016x}\n", magic, model_version, base::stable_hash(body)) + body);
}

Model load_model(const std::filesystem::path& path) {
  const auto refuse = [&](const std::string& why,
                          const char* fix = "make one with: perfcast train APP --out FILE") {
    return base::BadInput(path.string() + " " + why, fix);
  };
  base::Input input(path);
  std::string bytes;
  input.read_into(bytes, magic.size());
  if (bytes != magic || !input.read_into(bytes, largest_file)) throw refuse("is not a model");
  const size_t line_end = bytes.find('\n');
  if (line_end == std::string::npos) throw refuse("is not a model");
  int version = 0;
  uint64_t expected = 0;
  std::istringstream head(bytes.substr(magic.size(), line_end - magic.size()));
  head.imbue(std::locale::classic());  // A host of the C API may have one that groups digits with spaces.
  head >> version >> std::hex >> expected;
  if (version > model_version) {
    throw refuse(fmt::format("has model format {}, and this Perfcast reads up to {}", version, model_version),
                 "use a newer Perfcast");
  }
  const std::string_view body = std::string_view(bytes).substr(line_end + 1);
  // A changed digit in a coefficient would otherwise give a wrong time that looks right.
  if (base::stable_hash(body) != expected) throw refuse("is damaged");
  try {
    return decode(json::from_cbor(body));
  } catch (const json::exception&) {
    throw refuse("is damaged");
  }
}

}  // namespace perfcast::models
