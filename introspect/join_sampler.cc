#include "introspect/join_sampler.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/time/time.h"
#include "base/status.h"

namespace dquob {
namespace {

// A warning begins above one chance and ends below another, so that it does not flicker.
constexpr double kWarnFrom = 0.05;
constexpr double kWarnUntil = 0.01;
constexpr double kSkewsToWarn = 20;

Nanos HorizonOf(const WindowGauge& gauge) {
  return gauge.info().horizon.value_or(JoinSampler::kDefaultInterval);
}

Nanos IntervalOf(const WindowGauge& gauge) {
  constexpr Nanos kCentury = std::chrono::hours(24 * 365 * 100);
  return std::clamp(HorizonOf(gauge), JoinSampler::kShortestInterval, kCentury);
}

// Keeps to the beat, unless a whole one has been missed.
Instant NextDue(Instant due, Nanos period, Instant now) {
  return due + period > now ? due + period : now + period;
}

double Seconds(Nanos duration) { return std::chrono::duration<double>(duration).count(); }

// Exact, and safe for timestamps at opposite ends of their range.
double Distance(int64_t from_ns, int64_t to_ns) {
  if (to_ns <= from_ns) return 0;
  return static_cast<double>(static_cast<uint64_t>(to_ns) - static_cast<uint64_t>(from_ns));
}

// How far `count` has risen above `before`, which catches up.
double Rise(uint64_t& before, uint64_t count) {
  return count > before ? static_cast<double>(count - std::exchange(before, count)) : 0;
}

std::string Spell(Nanos duration) { return absl::FormatDuration(absl::FromChrono(duration)); }

}  // namespace

JoinSampler::JoinSampler(WindowTable& table, std::string rule_name, Gauges gauges, Instant now)
    : table_(table), rule_name_(std::move(rule_name)), reported_(now) {
  for (const std::shared_ptr<WindowGauge>& gauge : gauges) {
    windows_.push_back(
        {.id = table_.Add(gauge), .gauge = gauge, .sample_due = now + IntervalOf(*gauge)});
    report_period_ = std::min(report_period_, IntervalOf(*gauge));
  }
  report_due_ = now + report_period_;
}

JoinSampler::~JoinSampler() {
  for (const Window& window : windows_) table_.Remove(window.id);
}

bool JoinSampler::CarryOn(Gauges gauges) {
  const auto alike = [](const Window& window, const std::shared_ptr<WindowGauge>& gauge) {
    return window.gauge->info().horizon == gauge->info().horizon;
  };
  if (!std::ranges::equal(windows_, gauges, alike)) return false;
  for (size_t i = 0; i < windows_.size(); ++i) {
    windows_[i].Collect();
    windows_[i].gauge = gauges[i];
    table_.Replace(windows_[i].id, gauges[i]);
  }
  return true;
}

Instant JoinSampler::due() const {
  Instant due = report_due_;
  for (const Window& window : windows_) due = std::min(due, window.sample_due);
  return due;
}

void JoinSampler::Poll(Instant now, uint64_t stalled_ns, Observations& out) {
  Sample(now, stalled_ns, out);
  if (report_due_ <= now) Report(now, out);
}

void JoinSampler::Window::Collect() {
  const WindowInterval more = gauge->TakeInterval();
  if (more.events == 0) return;
  if (interval.events == 0) {
    interval = more;
  } else {
    interval.events += more.events;
    interval.last_time_ns = std::max(interval.last_time_ns, more.last_time_ns);
  }
}

void JoinSampler::Sample(Instant now, uint64_t stalled_ns, Observations& out) {
  std::vector<WindowSample> samples;
  // Windows with one horizon end their intervals together, which is the paper's barrier.
  std::map<double, double> longest;
  for (Window& window : windows_) {
    if (window.sample_due > now) continue;
    window.sample_due = NextDue(window.sample_due, IntervalOf(*window.gauge), now);
    if (!window.gauge->info().sized()) continue;
    const WindowSample& sample = samples.emplace_back(EndInterval(window, stalled_ns));
    longest[sample.horizon] = std::max(longest[sample.horizon], sample.timestamp_interval);
  }
  for (WindowSample& sample : samples) {
    had_events_ |= sample.events > 0;
    sample.max_timestamp_interval = longest[sample.horizon];
    out.samples.push_back(std::move(sample));
  }
}

WindowSample JoinSampler::EndInterval(Window& window, uint64_t stalled_ns) const {
  window.Collect();
  const WindowInterval interval = std::exchange(window.interval, {});
  WindowSample sample{.window_id = window.id,
                      .rule_name = rule_name_,
                      .channel = window.gauge->info().channel,
                      .horizon = Seconds(HorizonOf(*window.gauge)),
                      .events = interval.events,
                      .blocked = std::exchange(window.stalled_ns, stalled_ns) != stalled_ns,
                      .size = window.gauge->Read().size,
                      .predicted = table_.Prediction(window.id)};
  if (interval.events == 0) return sample;

  const double span_ns = Distance(interval.first_time_ns, interval.last_time_ns);
  sample.timestamp_interval = span_ns / 1e9;
  sample.started_late = had_events_ && !window.last_time_ns;
  const double advance_ns =
      Distance(window.last_time_ns.value_or(interval.first_time_ns), interval.last_time_ns);
  if (window.last_time_ns) sample.timestamp_advance = advance_ns / 1e9;
  window.last_time_ns = std::max(window.last_time_ns.value_or(INT64_MIN), interval.last_time_ns);
  return sample;
}

void JoinSampler::Window::Estimate(const WindowFigures& figures, Nanos elapsed) {
  const double arrivals = Rise(received, figures.received);
  const double evictions = Rise(evicted, figures.evicted);
  rate = arrivals / Seconds(elapsed);
  // The rows that a stated window lets go are no part of the answer.
  if (!gauge->info().sized()) return;
  if (gauge->info().enforced) {
    skews.Update(gauge->Skews());
    const auto horizon_ns = static_cast<double>(HorizonOf(*gauge).count());
    const double more_sought = Rise(sought, figures.sought);
    const double more_missed = Rise(missed, figures.missed);
    if (figures.size) {
      const double fade = std::exp(-more_sought / SkewHistory::kMemory);
      lately_sought = lately_sought * fade + more_sought;
      lately_missed = lately_missed * fade + more_missed;
    }
    // The floor, the threshold, an irregular stream or a user's policy can all make a size reach
    // further or less far than its horizon.
    miss_probability = lately_sought > 0 ? std::min(lately_missed / lately_sought, 1.0)
                                         : skews.MissProbability(horizon_ns);
  } else if (arrivals + evictions > 0) {
    // It loses rows only while the join memory is spent.
    miss_probability = evictions / std::max(arrivals, evictions);
  }
}

void JoinSampler::Report(Instant now, Observations& out) {
  const Nanos elapsed = std::max<Nanos>(now - std::exchange(reported_, now), Nanos(1));
  report_due_ = NextDue(report_due_, report_period_, now);
  for (Window& window : windows_) {
    window.Estimate(window.gauge->Read(), elapsed);
    std::string warning = WarningFor(window);
    if (window.warning.empty() && !warning.empty()) out.warnings.push_back(warning);
    window.warning = std::move(warning);
  }
  for (WindowReport& report : Reports()) out.reports.push_back(std::move(report));
}

std::string JoinSampler::WarningFor(const Window& window) const {
  const WindowInfo& info = window.gauge->info();
  if (!info.horizon || window.skews.weight() < kSkewsToWarn ||
      window.miss_probability < (window.warning.empty() ? kWarnFrom : kWarnUntil)) {
    return "";
  }
  const Nanos safe = window.skews.SafeHorizon();
  // Then it is not the horizon that is at fault, but a size that has yet to catch up with it.
  if (safe <= *info.horizon) return "";
  return Cat(rule_name_, ": with a horizon of ", Spell(*info.horizon), ", the window on '",
             info.channel, "' is likely to miss ", std::lround(100 * window.miss_probability),
             "% of its matches; a horizon of ", Spell(safe), " would not");
}

std::vector<WindowReport> JoinSampler::Reports() const {
  std::vector<WindowReport> reports;
  reports.reserve(windows_.size());
  for (const Window& window : windows_) {
    reports.push_back({.window_id = window.id,
                       .rule_name = rule_name_,
                       .info = window.gauge->info(),
                       .figures = window.gauge->Read(),
                       .rate = window.rate,
                       .miss_probability = window.miss_probability,
                       .warning = window.warning});
  }
  return reports;
}

}  // namespace dquob
