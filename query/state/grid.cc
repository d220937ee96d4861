#include "query/state/grid.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/time/civil_time.h"
#include "base/status.h"
#include "query/expr/functions/calendar.h"

namespace dquob {

using expr::Day;
using expr::FloorDivide;
using expr::kSecond;

Wide Grid::Longest() const {
  // A zone has at times repeated a whole day.
  return (first_month ? Wide{size} * 31 * expr::kDay : Wide{size}) + (zone ? expr::kDay : 0);
}

Wide Grid::PlaceInCalendar(Wide units) const {
  Wide wall = units;
  if (first_month) {
    wall = Day::FirstOf(1970, static_cast<int64_t>(1 + *first_month + units)).start();
  }
  wall += offset;
  if (!zone) return wall;
  const auto seconds = static_cast<int64_t>(FloorDivide<Wide>(wall, kSecond));
  const absl::Time instant = absl::FromCivil(absl::CivilSecond() + seconds, *zone);
  return Wide{absl::ToUnixSeconds(instant)} * kSecond;
}

Wide Grid::Search(int64_t at, int64_t into) const {
  if (plain()) {
    const Wide from = Wide{at} - offset - into;
    const auto narrow = static_cast<int64_t>(from);
    // A division of 128 bits is several times slower.
    return narrow == from ? FloorDivide(narrow, slide) : FloorDivide<Wide>(from, slide);
  }
  Wide units = Wide{at} - offset;
  if (zone) units += Wide{zone->At(absl::FromUnixNanos(at)).offset} * kSecond;
  if (first_month) {
    const Day day(static_cast<int64_t>(FloorDivide<Wide>(units, expr::kDay)));
    units = (day.year() - 1970) * 12 + day.month() - 1 - *first_month;
  }
  Wide window = FloorDivide<Wide>(units - into, slide);
  // After clocks go back, the wall clock shows a time that is before a window which has begun.
  while (zone && Place((window + 1) * slide + into) <= at) ++window;
  return window;
}

absl::StatusOr<absl::TimeZone> FindTimeZone(std::string_view name) {
  if (name == "UTC") return absl::UTCTimeZone();
  // Abseil would open any path, and keeps for ever each name that it has failed to load.
  const auto is_in_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '+' || c == '/';
  };
  const bool is_name = !name.empty() && absl::ascii_isupper(name[0]) &&
                       name.find("//") == std::string_view::npos &&
                       std::ranges::all_of(name, is_in_name);
  const char* folder = std::getenv("TZDIR");
  const std::filesystem::path zones = folder != nullptr ? folder : "/usr/share/zoneinfo";
  std::error_code error;
  absl::TimeZone zone;
  if (is_name && is_regular_file(zones / name, error) &&
      absl::LoadTimeZone(std::string(name), &zone)) {
    return zone;
  }
  return Invalid("this node knows no time zone '", name,
                 "'; give a name such as 'Europe/Oslo', from the package tzdata, or a fixed zone "
                 "such as '+02:00'");
}

}  // namespace dquob
