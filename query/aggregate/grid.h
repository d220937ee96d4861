#ifndef DQUOB_QUERY_AGGREGATE_GRID_H_
#define DQUOB_QUERY_AGGREGATE_GRID_H_

#include <cstdint>

#include "query/expr/numbers.h"

namespace dquob::aggregate {

// A window may reach beyond the range of 64 bits, although no row does.
using expr::Wide;

// The numbers of some consecutive windows, both included.
struct WindowRange {
  bool empty() const { return first > last; }
  bool Contains(Wide window) const { return first <= window && window <= last; }

  Wide first = 0;
  Wide last = -1;
};

// The windows of TUMBLE or HOP. Window n is [n * slide, n * slide + size).
struct Grid {
  Wide Start(Wide window) const { return window * slide; }
  Wide End(Wide window) const { return Start(window) + size; }
  // The earliest window that ends after `at`.
  Wide FirstOpen(int64_t at) const { return expr::FloorDivide<Wide>(Wide{at} - size, slide) + 1; }
  // The last window that starts at or before `at`.
  Wide LastBegun(int64_t at) const { return expr::FloorDivide(at, slide); }
  // Empty between two windows, if the slide is longer than the size.
  WindowRange Around(int64_t at) const {
    const Wide last = LastBegun(at);
    return {size == slide ? last : FirstOpen(at), last};
  }

  bool operator==(const Grid&) const = default;

  int64_t size = 1;  // Both are positive.
  int64_t slide = 1;
  bool steps = false;  // It goes by `_step`, and not by `_time`.
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_GRID_H_
