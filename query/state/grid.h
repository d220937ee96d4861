#ifndef DQUOB_QUERY_STATE_GRID_H_
#define DQUOB_QUERY_STATE_GRID_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/item.h"
#include "query/expr/numbers.h"

namespace dquob {

// A window may reach beyond the range of 64 bits, although no row does.
using expr::Wide;

// The numbers of some consecutive windows, both included.
struct WindowRange {
  bool empty() const { return first > last; }
  bool Contains(Wide window) const { return first <= window && window <= last; }

  Wide first = 0;
  Wide last = -1;
};

// `_time`, or else `_step`.
struct RowClock {
  int64_t Of(Progress at) const { return steps ? at.step : at.time_ns; }
  int64_t Of(const Envelope& row) const { return steps ? row.step : row.time_ns; }
  bool IsLate(const Envelope& row, Progress progress) const {
    return (steps ? row.late_step : row.late_time) || Of(row) < Of(progress);
  }
  // `at` by this clock, and `other` by the other.
  Progress Point(int64_t at, int64_t other) const {
    return steps ? Progress{other, at} : Progress{at, other};
  }
  bool operator==(const RowClock&) const = default;

  bool steps = false;
};

// Windows at regular places. Window n is [offset + n * slide, offset + n * slide + size).
struct Grid {
  Wide Start(Wide window) const { return Place(window * slide); }
  Wide End(Wide window) const { return Place(window * slide + size); }
  // The earliest window that ends after `at`.
  Wide FirstOpen(int64_t at) const { return size == slide ? LastBegun(at) : Search(at, size) + 1; }
  // The last window that starts at or before `at`.
  Wide LastBegun(int64_t at) const { return Search(at, 0); }
  // Empty between two windows, if the slide is longer than the size.
  WindowRange Around(int64_t at) const {
    const Wide last = LastBegun(at);
    return {size == slide ? last : FirstOpen(at), last};
  }
  // No window is longer.
  Wide Longest() const;

  bool operator==(const Grid&) const = default;

  int64_t size = 1;  // Both are positive.
  int64_t slide = 1;
  RowClock clock;
  int64_t offset = 0;
  // If set, the size and slide count months, from that many after January 1970.
  std::optional<int64_t> first_month;
  // If set, the windows go by that zone's wall clocks. One that starts at a repeated hour starts at
  // the first of the two.
  std::optional<absl::TimeZone> zone;

 private:
  bool plain() const { return !first_month && !zone; }
  // The instant that lies `units` after the start of window 0.
  Wide Place(Wide units) const { return plain() ? units + offset : PlaceInCalendar(units); }
  Wide PlaceInCalendar(Wide units) const;
  // The last window for which the instant `into` after its start is at or before `at`.
  Wide Search(int64_t at, int64_t into) const;
};

// A zone of the system's database, by a name such as "Europe/Oslo". The error has no position.
absl::StatusOr<absl::TimeZone> FindTimeZone(std::string_view name);

}  // namespace dquob

#endif  // DQUOB_QUERY_STATE_GRID_H_
