#include "collector/profile/places.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "instrument/trace/places.h"
#include "instrument/trace/reader.h"

namespace perfcast::collector {
namespace {

struct PlaceMeasure {
  trace::Quantity quantity;
  double trace::PlaceTime::* in_trace;
  double Place::* in_place;
};

constexpr std::array<PlaceMeasure, 4> place_measures{{
    {trace::Quantity::self_seconds, &trace::PlaceTime::self_seconds, &Place::seconds},
    {trace::Quantity::mpi_seconds, &trace::PlaceTime::mpi_seconds, &Place::mpi_seconds},
    {trace::Quantity::total_seconds, &trace::PlaceTime::total_seconds, &Place::total_seconds},
    {trace::Quantity::thread_seconds, &trace::PlaceTime::thread_seconds, &Place::thread_seconds},
}};

Place place_named(const std::string& name, const Feature& time) {
  // The file's name may hold a colon itself.
  const size_t start = name.find(':', std::filesystem::path(time.file).filename().string().size()) + 1;
  const size_t end = name.find(':', start);
  const bool is_loop = end != std::string::npos && name.substr(end + 1) != trace::openmp_region;
  return {name, name.substr(start, end - start), time.file, time.line, is_loop};
}

}  // namespace

std::vector<Place> places(const Profile& profile) {
  std::map<std::tuple<std::string, unsigned, std::string>, Place> found;
  for (const Feature& time : profile.features) {
    if (!is_place_time(time)) continue;
    for (const PlaceMeasure& measure : place_measures) {
      if (time.meaning().quantity != measure.quantity) continue;
      const std::string name(time.meaning().subject);
      Place& place = found.try_emplace({time.file, time.line, name}, place_named(name, time)).first->second;
      place.*measure.in_place = time.sum / std::max(profile.ranks, 1);
      if (measure.in_place == &Place::seconds) place.max_seconds = time.max;
    }
  }
  std::vector<Place> all;
  all.reserve(found.size());
  for (auto& [key, place] : found) all.push_back(std::move(place));
  std::ranges::stable_sort(all, std::greater(),
                           [](const Place& place) { return std::pair(place.seconds, place.total_seconds); });
  return all;
}

std::vector<std::pair<std::string, double>> times_by_name(const trace::PlaceTime& place) {
  std::vector<std::pair<std::string, double>> times;
  for (const PlaceMeasure& measure : place_measures) {
    const double seconds = place.*measure.in_trace;
    if (seconds > 0) times.emplace_back(feature_name(place.name, measure.quantity), seconds);
  }
  return times;
}

}  // namespace perfcast::collector
