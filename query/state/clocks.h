#ifndef DQUOB_QUERY_STATE_CLOCKS_H_
#define DQUOB_QUERY_STATE_CLOCKS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/expr/tree.h"
#include "query/state/grid.h"

namespace dquob {

// What a value has to do with the envelope of its row.
struct ClockReading {
  RowClock clock;
  // Whether it equals that clock. If not, the two still rise together, as a window's end does with
  // its start.
  bool exact = true;
};

// The values of some rows that go with their envelopes, and so with their progress.
struct Clocks {
  struct Holder {
    std::string path;            // In the lead input's record, as expr::PathOf spells it; or else
    std::optional<size_t> slot;  // in Row::supplied.
    ClockReading reading;
  };

  // `value` holds no parameter.
  std::optional<ClockReading> ReadingOf(const expr::Node& value) const;

  std::optional<size_t> lead;  // The input whose envelope every row has, if there is one.
  std::vector<Holder> holders;
};

// A key that has one value in each window of a grid, and a greater one in each later window.
struct RisingKey {
  size_t position = 0;
  Grid grid;
  bool is_start = false;  // Its value is the start of the window.
};

// The one among `keys` with the shortest windows. A key that is null is passed over.
std::optional<RisingKey> FindRisingKey(std::span<const expr::NodePtr> keys, const Clocks& clocks);

}  // namespace dquob

#endif  // DQUOB_QUERY_STATE_CLOCKS_H_
