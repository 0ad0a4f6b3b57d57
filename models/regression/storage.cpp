// A Regression as JSON: {"version", "parts": CBOR, "checksum"}. A damaged coefficient would look right, hence
// the checksum. One that was fitted with a source holds the "source" and its "own" model alike.
// Versions 1 and 2, the second being one with a source, lack the optional fields here, and have XGBoost's own
// UBJSON as "trees" beside the parts, under the same checksum. Version 4 adds "scaling".
// Version 5 adds "forecast_deviation". A reader that passed over it would give limits that are too short, and
// a model without it is still written as version 4.
#include <fmt/format.h>
#include <zlib.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "models/regression/parts.h"

template <>
struct nlohmann::adl_serializer<perfcast::models::Value> {
  static void to_json(json& packed, const perfcast::models::Value& value) {
    std::visit([&](const auto& held) { packed = held; }, value);
  }
  static void from_json(const json& packed, perfcast::models::Value& value) {
    value = packed.is_string() ? perfcast::models::Value(packed.get<std::string>()) : packed.get<double>();
  }
};

namespace perfcast::models {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Domain, input, has_numbers, min, max, knee, words, sometimes_absent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, domain, kind, word, middle, reach)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoding, domains, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Factor, column, shape, at, mirror)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Term, factors, summand)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Surface, axes, stretches, jumps, points, weights)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trend, terms, coefficients, constant, noise, covariance, surface)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, errors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Driver, input, share, exponent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Question, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BridgeAxis, first, last, reach, is_new, share, stretch, jump)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BridgeLayout, axes, centre, spread, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Draw, settings, uses_source, slope, weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Excess, input, upwards, quantiles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WordReach, input, word, size, largest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Condition, input, box, holds_inside)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LongRun, inputs, seconds, was_cut_short, holds_for_larger, is_open_ended)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LongRuns, runs, exponents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rung, count, seconds, runs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ladder, problem, rungs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Companion, input, exponent, least, most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CountAxis, input, companions, ladders, noise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScalingPrior, carry, bend, spread_above, spread_below, widening)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CountCurves, axes, prior, is_whole)

// A list, as names for each of thousands of nodes would slow the loading.
void to_json(nlohmann::json& packed, const TreeNode& node) {
  packed = {node.left, node.right, node.column, node.missing_goes_left, node.value};
}

void from_json(const nlohmann::json& packed, TreeNode& node) {
  node = {packed.at(0), packed.at(1), packed.at(2), packed.at(3), packed.at(4)};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trees, base_score, trees)
// Those that every version has.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Regression::Parts, encoding, trend, tree_weight, calibration, shortest,
                                   longest, error, examples, drivers)

namespace {

using PackedBytes = std::vector<uint8_t>;

constexpr int regression_version = 5;
constexpr int version_without_forecasts = 4;
constexpr int first_with_plain_trees = 3;

uint64_t crc_of(const PackedBytes& parts, const PackedBytes& trees) {
  const uLong sum = crc32_z(0, parts.data(), parts.size());
  return trees.empty() ? sum : crc32_z(sum, trees.data(), trees.size());
}

[[noreturn]] void refuse(std::string_view reason) {
  throw base::BadInput(fmt::format("the model is damaged: {}", reason), "train it again");
}

nlohmann::json pack(const Help& help) {
  return {{"weight", help.weight},
          {"ratio", help.ratio},
          {"error_alone", help.error_alone ? nlohmann::json(*help.error_alone) : nlohmann::json()},
          {"source_examples", help.source_examples}};
}

Help unpack_help(const nlohmann::json& fields) {
  const nlohmann::json& alone = fields.at("error_alone");
  return {fields.at("weight"), fields.at("ratio"),
          alone.is_null() ? std::nullopt : std::optional(alone.get<double>()), fields.at("source_examples")};
}

nlohmann::json pack(const Transfer& transfer) {
  return {{"source", transfer.source.to_json()},
          {"encoding", transfer.encoding},
          {"runs", transfer.runs},
          {"log_seconds", transfer.log_seconds},
          {"layout", transfer.bridge.layout()},
          {"draws", transfer.bridge.draws()},
          {"usual_variance", transfer.usual_variance},
          {"own", transfer.own ? transfer.own->to_json() : nlohmann::json()},
          {"own_weight", transfer.own_weight}};
}

Transfer unpack_transfer(const nlohmann::json& fields) {
  Transfer transfer{.source = Regression::from_json(fields.at("source")),
                    .encoding = fields.at("encoding"),
                    .runs = fields.at("runs"),
                    .log_seconds = fields.at("log_seconds"),
                    .usual_variance = fields.at("usual_variance"),
                    .own_weight = fields.at("own_weight")};
  transfer.bridge = Bridge(fields.at("layout"), transfer.places_of(transfer.runs), transfer.log_seconds,
                           fields.at("draws"));
  if (!fields.at("own").is_null()) transfer.own = Regression::from_json(fields.at("own"));
  return transfer;
}

}  // namespace

nlohmann::json Regression::to_json() const {
  const Parts& parts = *parts_;
  nlohmann::json fields = parts;
  fields["grounds"] = parts.grounds;
  fields["excess"] = parts.excess;
  fields["word_reaches"] = parts.word_reaches;
  fields["conditions"] = parts.conditions;
  fields["long_runs"] = parts.long_runs;
  fields["scaling"] = parts.scaling;
  if (parts.trees) fields["trees"] = *parts.trees;
  if (parts.forecast_deviation) fields["forecast_deviation"] = *parts.forecast_deviation;
  if (parts.help) fields["help"] = pack(*parts.help);
  if (parts.transfer) fields["transfer"] = pack(*parts.transfer);
  const PackedBytes packed = nlohmann::json::to_cbor(fields);
  return {{"version", parts.forecast_deviation ? regression_version : version_without_forecasts},
          {"parts", nlohmann::json::binary(packed)},
          {"checksum", crc_of(packed, {})}};
}

Regression Regression::from_json(const nlohmann::json& json) {
  Parts parts;
  try {
    if (const int version = json.at("version"); version < 1 || version > regression_version) {
      throw base::BadInput(fmt::format("the model has format {}, and this Perfcast reads up to {}", version,
                                       regression_version),
                           "use the Perfcast that wrote it, or train it again");
    }
    const PackedBytes& packed = json.at("parts").get_binary();
    PackedBytes trees;
    if (json.at("version") < first_with_plain_trees) trees = json.at("trees").get_binary();
    if (json.at("checksum") != crc_of(packed, trees)) refuse("its checksum does not match");
    const nlohmann::json fields = nlohmann::json::from_cbor(packed);
    fields.get_to(parts);
    parts.grounds = fields.value("grounds", parts.grounds);
    parts.excess = fields.value("excess", parts.excess);
    parts.word_reaches = fields.value("word_reaches", parts.word_reaches);
    parts.conditions = fields.value("conditions", parts.conditions);
    parts.long_runs = fields.value("long_runs", parts.long_runs);
    parts.scaling = fields.value("scaling", parts.scaling);
    if (fields.contains("trees")) parts.trees = fields["trees"].get<Trees>();
    if (fields.contains("forecast_deviation"))
      parts.forecast_deviation = fields["forecast_deviation"].get<double>();
    if (fields.contains("help")) parts.help = unpack_help(fields["help"]);
    if (fields.contains("transfer"))
      parts.transfer = std::make_shared<const Transfer>(unpack_transfer(fields["transfer"]));
    if (!trees.empty()) parts.trees = Trees::from_ubjson(trees);
    // The trend is their last column.
    if (parts.trees && !parts.trees->fits(parts.encoding.columns.size() + 1))
      refuse("a tree is out of order");
  } catch (const nlohmann::json::exception& error) {
    refuse(error.what());
  }
  return of(std::move(parts));
}

}  // namespace perfcast::models
