#include "tests/faults/simulator/workload.h"

#include <algorithm>

#include "base/status.h"
#include "tests/support/samples.h"

namespace dquob::simulator {
namespace {

constexpr size_t kMaxEvents = 30;

enum class JoinKind : uint8_t { kInner, kLeft, kAsOf };

// The rows that event `a` of A gives.
std::vector<Pair> RowsOf(int64_t a, const Workload& workload, JoinKind kind, int64_t band) {
  const auto& [left, right] = workload.times;
  std::vector<Pair> rows;
  for (int64_t b = a % 3; b < std::ssize(right); b += 3) {
    if (kind == JoinKind::kAsOf) {
      if (right[b] <= left[a]) rows = {{a, b}};
    } else if (right[b] >= left[a] && right[b] <= left[a] + band) {
      rows.emplace_back(a, b);
    }
  }
  if (rows.empty() && kind != JoinKind::kInner) rows.emplace_back(a, -1);
  return rows;
}

}  // namespace

Workload::Workload(Weather& weather) {
  for (std::vector<int64_t>& channel : times) {
    channel.resize(weather.Below(kMaxEvents + 1));
    int64_t time = 0;
    for (int64_t& each : channel) each = time += 1 + static_cast<int64_t>(weather.Below(5));
  }
  const auto kind = static_cast<JoinKind>(weather.Below(3));
  const auto band = static_cast<int64_t>(weather.Below(20));
  is_monotonic = kind == JoinKind::kInner;
  const std::string join =
      kind == JoinKind::kAsOf
          ? "ASOF LEFT JOIN B b ON a.key = b.key AND a._time >= b._time"
          : Cat(kind == JoinKind::kLeft ? "LEFT " : "", "JOIN B b ON a.key = b.key AND ",
                "b._time BETWEEN a._time AND a._time + ", band, "ns");
  // A second rule gives the scheduler a choice, and the join an output that can be full.
  sql = Cat("CREATE VIEW j AS SELECT a.n AS x, coalesce(b.n, -1) AS y FROM A a ", join,
            " WHERE a.n <> 4; SELECT x, y FROM j WHERE x + y <> 10");
  for (int64_t a = 0; a < std::ssize(times[0]); ++a) {
    for (const Pair& row : RowsOf(a, *this, kind, band)) {
      if (row.first != 4 && row.first + row.second != 10) answer.push_back(row);
    }
  }
}

const Record& Workload::EventNumber(size_t n) {
  static const std::vector<Record>* const events = [] {
    auto* all = new std::vector<Record>;
    for (int64_t i = 0; i < int64_t{kMaxEvents}; ++i) {
      all->push_back(Sample(i, i % 11 == 5 ? 17'000 : i * 13));
    }
    return all;
  }();
  return (*events)[n];
}

}  // namespace dquob::simulator
