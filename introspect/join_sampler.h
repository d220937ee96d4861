#ifndef DQUOB_INTROSPECT_JOIN_SAMPLER_H_
#define DQUOB_INTROSPECT_JOIN_SAMPLER_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "introspect/skew_history.h"
#include "introspect/window_channels.h"
#include "introspect/window_table.h"
#include "query/state/window_gauge.h"

namespace dquob {

// What the node is to publish and say.
struct Observations {
  std::vector<WindowSample> samples;
  std::vector<WindowReport> reports;
  std::vector<std::string> warnings;
};

// Measures the windows of one rule, and never resizes them. It has no clock or lock of its own.
class JoinSampler {
 public:
  using Gauges = std::span<const std::shared_ptr<WindowGauge>>;

  // The sampling interval of a window with no horizon, and the longest time between two reports.
  static constexpr Nanos kDefaultInterval = std::chrono::seconds(1);
  // A window with a shorter horizon is sampled this often.
  static constexpr Nanos kShortestInterval = std::chrono::milliseconds(10);

  // The windows are in `table` for as long as this lives.
  JoinSampler(WindowTable& table, std::string rule_name, Gauges gauges, Instant now);
  JoinSampler(const JoinSampler&) = delete;
  JoinSampler& operator=(const JoinSampler&) = delete;
  ~JoinSampler();

  // Moves on to the gauges of the same rule with other parameter values. False if they are too
  // different to carry on from these.
  bool CarryOn(Gauges gauges);

  // When Poll next has something to do.
  Instant due() const;
  // `stalled_ns` is how long the rule has waited for its readers in all.
  void Poll(Instant now, uint64_t stalled_ns, Observations& out);

  // The windows' present figures, with the estimates of the last Poll.
  std::vector<WindowReport> Reports() const;

 private:
  struct Window {
    void Collect();
    void Estimate(const WindowFigures& figures, Nanos elapsed);

    uint64_t id = 0;
    std::shared_ptr<WindowGauge> gauge;

    Instant sample_due;
    WindowInterval interval;
    uint64_t stalled_ns = 0;              // When the interval began.
    std::optional<int64_t> last_time_ns;  // Of earlier intervals.

    uint64_t received = 0;  // These four as of the last report.
    uint64_t evicted = 0;
    uint64_t sought = 0;
    uint64_t missed = 0;
    // Since it has had a size, and fading as the skews do.
    double lately_sought = 0;
    double lately_missed = 0;
    SkewHistory skews;
    double rate = 0;
    double miss_probability = 0;
    std::string warning;
  };

  void Sample(Instant now, uint64_t stalled_ns, Observations& out);
  WindowSample EndInterval(Window& window, uint64_t stalled_ns) const;
  void Report(Instant now, Observations& out);
  std::string WarningFor(const Window& window) const;

  WindowTable& table_;
  const std::string rule_name_;
  std::vector<Window> windows_;
  bool had_events_ = false;
  Nanos report_period_ = kDefaultInterval;
  Instant reported_;
  Instant report_due_;
};

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_JOIN_SAMPLER_H_
