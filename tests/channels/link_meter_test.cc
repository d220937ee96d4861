// Two meters, with clocks of their own, at the ends of a simulated link.
#include "channels/wire/link_meter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <random>

#include "channels/wire/sample_stride.h"

namespace dquob {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr double kMs = 1e6;

struct Conditions {
  Nanos offset{};    // Of both the receiver's clocks.
  double drift = 0;  // Of the same.
  Nanos delay = milliseconds(10);
  Nanos jitter{};  // The most that a ping to the sender is held up besides.
  double capacity = 10e6;
  uint64_t event_bytes = 50'000;
  Nanos event_period = milliseconds(20);
};

class SimulatedLink {
 public:
  explicit SimulatedLink(Conditions given) : conditions(given) {}

  void Run(Nanos time) {
    for (const Instant end = now_ + time; now_ < end; now_ += milliseconds(1)) {
      while (!due_.empty() && due_.begin()->first <= now_) due_.extract(due_.begin()).mapped()();
      if (now_.time_since_epoch() % milliseconds(100) == Nanos()) Ping();
      if (now_.time_since_epoch() % conditions.event_period == milliseconds(5)) SendEvent();
    }
  }

  LinkFigures AtSender() const {
    return sender_.Figures(now_, {.on_the_way = sent_ - acknowledged_});
  }
  LinkFigures AtReceiver() const { return receiver_.Figures(Theirs().steady, {}); }

  Conditions conditions;
  bool is_cut = false;
  // Of the latest event, which was 3 ms old when it was sent.
  double true_age_ns = 0;
  double measured_age_ns = 0;

 private:
  LinkMeter::Time Ours() const { return {now_, now_.time_since_epoch().count()}; }
  LinkMeter::Time Theirs() const {
    const auto drift = std::chrono::duration_cast<Nanos>((now_ - kStart) * conditions.drift);
    const Instant time = now_ + conditions.offset + drift;
    return {time, time.time_since_epoch().count()};
  }

  void Carry(uint64_t bytes, std::function<void()> on_arrival) {
    const Nanos on_the_wire(std::llround(static_cast<double>(bytes) * 1e9 / conditions.capacity));
    free_at_ = std::max(free_at_, now_) + on_the_wire;
    sent_ += bytes;
    if (is_cut) return;
    due_.emplace(free_at_ + conditions.delay, [this, bytes, on_arrival = std::move(on_arrival)] {
      received_ += bytes;
      on_arrival();
    });
  }

  void SendEvent() {
    const EventTiming timing{.queued_ns = sender_.Stamp(now_), .age_ns = 3'000'000};
    Carry(conditions.event_bytes, [this, timing, sent = now_] {
      true_age_ns = static_cast<double>(Nanos(now_ - sent).count() + timing.age_ns);
      measured_age_ns = receiver_.OnTimedEvent(1, timing, Theirs().steady).value_or(0);
    });
  }

  void Ping() {
    const std::shared_ptr<wire::PingT> out = sender_.NewPing(Ours(), 0);
    Carry(0, [this, out] { receiver_.OnPing(*out, Theirs(), {}); });
    if (is_cut) return;
    const std::shared_ptr<wire::PingT> back = receiver_.NewPing(Theirs(), received_);
    const Nanos jitter = conditions.jitter * (random_() % 4) / 3;
    due_.emplace(now_ + conditions.delay + jitter, [this, back] {
      acknowledged_ = back->received_bytes;
      sender_.OnPing(*back, Ours(), {.on_the_way = sent_ - acknowledged_});
      for (const wire::Transfer& transfer : back->transfers) {
        sender_.OnTransfer(static_cast<double>(conditions.event_bytes),
                           static_cast<double>(transfer.ns()), now_);
      }
    });
  }

  static constexpr Instant kStart{std::chrono::hours(10'000)};
  Instant now_ = kStart;
  LinkMeter sender_{kStart - seconds(77)};
  LinkMeter receiver_{kStart};
  std::multimap<Instant, std::function<void()>> due_;
  std::mt19937 random_{5};
  Instant free_at_;
  uint64_t sent_ = 0;
  uint64_t received_ = 0;
  uint64_t acknowledged_ = 0;
};

TEST(LinkMeter, LatencyIsRightWhateverTheOffsetBetweenTheClocks) {
  for (const Nanos offset : {Nanos(), Nanos(milliseconds(-7)), Nanos(std::chrono::hours(9'000))}) {
    SimulatedLink link({.offset = offset, .jitter = milliseconds(60)});
    link.Run(seconds(5));
    EXPECT_EQ(link.true_age_ns, 18 * kMs);
    EXPECT_NEAR(link.measured_age_ns, 18 * kMs, 0.1 * kMs);
    EXPECT_NEAR(link.AtSender().latency_ns.value_or(0), 15 * kMs, 0.1 * kMs);
    EXPECT_NEAR(link.AtSender().bare_delay_ns, 10 * kMs, 0.1 * kMs);
    const auto ahead = static_cast<double>(offset.count());
    EXPECT_NEAR(link.AtSender().clock_offset_ns.value_or(1e9), ahead, 0.1 * kMs);
    EXPECT_NEAR(link.AtReceiver().clock_offset_ns.value_or(1e9), -ahead, 0.1 * kMs);
  }
}

TEST(LinkMeter, FollowsClocksThatDrift) {
  for (const double drift : {-80e-6, 80e-6}) {
    SimulatedLink link({.drift = drift, .event_period = seconds(1)});
    link.Run(seconds(120));
    EXPECT_NEAR(link.measured_age_ns, link.true_age_ns, 0.1 * kMs);
  }
}

TEST(LinkMeter, AQueueInOneDirectionIsLatencyAndNotOffset) {
  SimulatedLink link(
      {.offset = seconds(3), .event_bytes = 20'000, .event_period = milliseconds(10)});
  link.Run(seconds(2));
  EXPECT_EQ(link.AtSender().capacity, std::nullopt);
  EXPECT_NEAR(link.AtSender().rate_out, 2e6, 1e5);
  EXPECT_NEAR(link.AtReceiver().rate_in, 2e6, 1e5);

  link.conditions.capacity = 1e6;
  link.Run(seconds(4));
  EXPECT_GT(link.true_age_ns, 1900 * kMs);
  EXPECT_NEAR(link.measured_age_ns, link.true_age_ns, kMs);
  EXPECT_NEAR(link.AtSender().capacity.value_or(0), 1e6, 5e4);
  EXPECT_NEAR(static_cast<double>(link.AtSender().backlog_bytes), 4e6, 2e5);

  link.conditions.capacity = 10e6;
  link.Run(seconds(20));
  EXPECT_EQ(link.AtSender().capacity, std::nullopt);
  EXPECT_NEAR(link.AtSender().latency_ns.value_or(0), 12 * kMs, 0.1 * kMs);
}

TEST(LinkMeter, LargeEventsShowTheCapacityOfALinkThatIsNotFull) {
  SimulatedLink link({.capacity = 1e6, .event_period = milliseconds(200)});
  link.Run(seconds(2));
  EXPECT_NEAR(link.AtSender().capacity.value_or(0), 1e6, 5e4);
  link.conditions.capacity = 10e6;
  link.Run(seconds(1));
  EXPECT_NEAR(link.AtSender().capacity.value_or(0), 10e6, 5e5);
}

TEST(LinkMeter, SilenceCountsAsLatency) {
  SimulatedLink link({});
  link.Run(seconds(1));
  link.is_cut = true;
  link.Run(seconds(3));
  EXPECT_NEAR(link.AtSender().latency_ns.value_or(0), 3000 * kMs, 100 * kMs);
  EXPECT_EQ(link.AtSender().rate_out, 0);
  EXPECT_GT(link.AtSender().backlog_bytes, 7'000'000);
}

TEST(SampleStride, TimesAboutTwentyEventsASecondAtAnyRate) {
  SampleStride stride;
  Instant now{seconds(1000)};
  for (const int rate : {100'000, 10, 1000, 200'000, 30}) {
    int timed = 0;
    for (int event = 0; event < 4 * rate; ++event) {
      now += Nanos(seconds(1)) / rate;
      if (event % (rate / 2) == 0) stride.Review(now);
      if (!stride.Next()) continue;
      stride.Timed(now);
      ++timed;
    }
    EXPECT_GE(timed, 30) << rate;
    EXPECT_LE(timed, 125) << rate;
  }
}

}  // namespace
}  // namespace dquob
