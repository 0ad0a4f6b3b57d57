// A Regression as JSON: {"version", "parts": CBOR, "trees": UBJSON, "checksum"}. The checksum covers both,
// since XGBoost follows the indices in a damaged tree out of bounds, and a damaged coefficient would look
// right.
#include <fmt/format.h>
#include <zlib.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "models/parts.h"

namespace perfcast::models {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Domain, input, has_numbers, min, max, knee, words, sometimes_absent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, domain, kind, word, middle, reach)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoding, domains, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Factor, column, shape, at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Term, factors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Surface, axes, stretches, jumps, points, weights)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trend, terms, coefficients, constant, noise, covariance, surface)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, errors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Driver, input, share, exponent)

namespace {

using Bytes = std::vector<uint8_t>;
using Json = nlohmann::json;

constexpr int format_version = 1;

uint64_t checksum(const Bytes& parts, const Bytes& trees) {
  const uLong sum = crc32_z(0, parts.data(), parts.size());
  return trees.empty() ? sum : crc32_z(sum, trees.data(), trees.size());
}

[[noreturn]] void refuse(std::string_view reason) {
  throw base::BadInput(fmt::format("the model is damaged: {}", reason), "train it again");
}

}  // namespace

nlohmann::json Regression::to_json() const {
  const Parts& parts = *parts_;
  const Bytes packed = Json::to_cbor({{"encoding", parts.encoding},
                                      {"trend", parts.trend},
                                      {"tree_weight", parts.tree_weight},
                                      {"calibration", parts.calibration},
                                      {"shortest", parts.shortest},
                                      {"longest", parts.longest},
                                      {"error", parts.error},
                                      {"examples", parts.examples},
                                      {"drivers", parts.drivers}});
  const Bytes trees = parts.trees ? parts.trees->to_ubjson() : Bytes{};
  return {{"version", format_version},
          {"parts", Json::binary(packed)},
          {"trees", Json::binary(trees)},
          {"checksum", checksum(packed, trees)}};
}

Regression Regression::from_json(const nlohmann::json& json) {
  Parts parts;
  try {
    if (const int version = json.at("version"); version != format_version) {
      throw base::BadInput(
          fmt::format("the model has format {}, and this Perfcast reads format {}", version, format_version),
          "use the Perfcast that wrote it, or train it again");
    }
    const Bytes& packed = json.at("parts").get_binary();
    const Bytes& trees = json.at("trees").get_binary();
    if (json.at("checksum") != checksum(packed, trees)) refuse("its checksum does not match");
    const Json fields = Json::from_cbor(packed);
    fields.at("encoding").get_to(parts.encoding);
    fields.at("trend").get_to(parts.trend);
    fields.at("tree_weight").get_to(parts.tree_weight);
    fields.at("calibration").get_to(parts.calibration);
    fields.at("shortest").get_to(parts.shortest);
    fields.at("longest").get_to(parts.longest);
    fields.at("error").get_to(parts.error);
    fields.at("examples").get_to(parts.examples);
    fields.at("drivers").get_to(parts.drivers);
    if (!trees.empty()) parts.trees = Trees::from_ubjson(trees);
  } catch (const Json::exception& error) {
    refuse(error.what());
  }
  Regression regression;
  regression.parts_ = std::make_shared<const Parts>(std::move(parts));
  return regression;
}

}  // namespace perfcast::models
