// How long the scheduler makes an incident wait, when its last event arrives late. The clock is
// simulated, so a run is exact and takes no notice of `seconds`.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/pairs.h"
#include "bench/harness/side.h"
#include "channels/filter.h"
#include "channels/offer.h"
#include "channels/queue.h"
#include "query/operators/inner_emitter.h"
#include "scheduler/scheduler.h"
#include "scheduler/strand.h"
#include "scheduler/task.h"

namespace dquob::bench {
namespace {

constexpr Nanos kEventTime = std::chrono::milliseconds(1);
constexpr size_t kIncidents = 2000;
constexpr size_t kNewerEvents = 9;
// Channels 0 and 1 feed one join, and 2 and 3 the other.
constexpr size_t kChannels = 4;

// The scheduler's clock is a plain function, so this cannot be a member.
Instant& SimulatedNow() {
  static Instant now;
  return now;
}

enum class Role : uint8_t { kFirst, kNewer, kLast };

struct Incoming {
  Instant at;
  int64_t time_ns;
  size_t channel;
  Role role;
};

// `pause` gives the time between the last arrival and the one at that position in an incident.
std::vector<Incoming> Schedule(const std::function<Nanos(size_t position)>& pause) {
  std::vector<Incoming> arrivals;
  Instant at;
  for (size_t incident = 0; incident < kIncidents; ++incident) {
    const size_t first = arrivals.size();
    const auto add = [&](size_t channel, Role role) {
      // No two arrive at once, so their order is plain, and only an incident's timestamps match.
      at += pause(arrivals.size() - first) + Nanos(1);
      const Instant stamped = role == Role::kLast ? arrivals[first].at : at;
      arrivals.push_back(
          {at, Nanos(stamped.time_since_epoch()).count(), channel % kChannels, role});
    };
    const size_t delayed = incident % kChannels;
    add(delayed ^ 1, Role::kFirst);
    for (size_t i = 0; i < kNewerEvents; ++i) add(delayed + 1 + i % (kChannels - 1), Role::kNewer);
    add(delayed, Role::kLast);
  }
  return arrivals;
}

struct Mean {
  void Add(Nanos time) {
    total += time;
    ++count;
  }
  double Milliseconds() const { return static_cast<double>(total.count()) / 1e6 / count; }

  Nanos total{};
  size_t count = 0;
};

struct Service {
  Mean incidents;  // Until the result.
  Mean newer;      // Until the join is done with the event.
};

// A compiled join, for which each event takes kEventTime.
class TimedJoin final : public Filter {
 public:
  TimedJoin(const std::vector<Incoming>& arrivals, Service& service)
      : arrivals_(arrivals), service_(service) {}

  void Consume(size_t input, Item item, Emitter& out) override {
    const Incoming& arrival = arrivals_[item.event()->envelope.sequence];
    SimulatedNow() += kEventTime;
    const Nanos taken = SimulatedNow() - arrival.at;
    if (arrival.role == Role::kNewer) service_.newer.Add(taken);
    InnerEmitter results(out, [&](const Item& result) {
      if (result.event() == nullptr || arrival.role != Role::kLast ||
          result.event()->envelope.time_ns != arrival.time_ns) {
        Fail("a join gave something other than an incident");
      }
      service_.incidents.Add(taken);
    });
    join_->Consume(input, std::move(item), results);
  }

 private:
  const std::vector<Incoming>& arrivals_;
  Service& service_;
  std::unique_ptr<Filter> join_ =
      CompileOverBlocks("SELECT x.ticket, y.ticket FROM x, y WHERE x._time = y._time");
};

Numbers Simulate(const Settings& settings, const std::vector<Incoming>& arrivals) {
  Service service;
  Scheduler scheduler({.earliest_job_first = settings["ejf"] != 0}, [] { return SimulatedNow(); });
  std::vector<std::shared_ptr<Queue>> queues;
  while (queues.size() < kChannels) {
    const auto task = std::make_shared<Task>(scheduler, /*enabled=*/true);
    const QueueLimits limits{.bytes = size_t{64} << 20};
    const std::vector inputs = {task->NewInput(limits), task->NewInput(limits)};
    queues.insert(queues.end(), inputs.begin(), inputs.end());
    task->Append({.inputs = inputs, .filter = std::make_unique<TimedJoin>(arrivals, service)});
    std::make_shared<Strand>(scheduler)->Adopt(task);
  }
  scheduler.RunUntilIdle();

  const Schema schema = BlockSchema();
  const Pool pool(kSmallBytes, 100);
  for (size_t i = 0; i < arrivals.size(); ++i) {
    const Incoming& arrival = arrivals[i];
    // The events of a burst are all waiting before the worker takes one.
    const bool together = i > 0 && arrival.at - arrivals[i - 1].at == Nanos(1);
    while (!together && SimulatedNow() < arrival.at && scheduler.RunOneTurn()) {
    }
    SimulatedNow() = std::max(SimulatedNow(), arrival.at);
    Offer event(schema, pool.events[i % pool.events.size()]);
    event.envelope = {.time_ns = arrival.time_ns, .sequence = i};
    event.set_arrival(arrival.at);
    queues[arrival.channel]->PutEvent(event);
  }
  scheduler.RunUntilIdle();

  const size_t incidents = std::ranges::count(arrivals, Role::kLast, &Incoming::role);
  const size_t newer = std::ranges::count(arrivals, Role::kNewer, &Incoming::role);
  if (service.incidents.count != incidents || service.newer.count != newer) {
    Fail(Cat("found ", service.incidents.count, " of ", incidents, " incidents, after ",
             service.newer.count, " newer events"));
  }
  return {{"incident_ms", service.incidents.Milliseconds()},
          {"newer_ms", service.newer.Milliseconds()}};
}

Numbers InBursts(const Settings& settings) {
  // The worker catches up before an incident begins, and again before its burst.
  const auto pause = [](size_t position) {
    return position < 2 ? 2 * static_cast<int64_t>(kNewerEvents) * kEventTime : Nanos();
  };
  return Simulate(settings, Schedule(pause));
}

Numbers Steady(const Settings& settings) {
  if (settings["load"] < 1 || settings["load"] > 99) Fail("load is a percentage, from 1 to 99");
  const double mean_ns = 100.0 * kEventTime.count() / static_cast<double>(settings["load"]);
  std::mt19937_64 random(2002);
  const auto pause = [&](size_t /*position*/) {
    const double uniform = static_cast<double>(random() >> 11) * 0x1p-53;
    return Nanos(std::llround(-std::log1p(-uniform) * mean_ns));
  };
  return Simulate(settings, Schedule(pause));
}

// The example of the 2002 paper, with one event time for each of its seconds. The streams a and c
// have an event every second. d0, b0, d1 and b1 come late, at 3, 4, 5 and 6.
Numbers AsPublished(const Settings& settings) {
  enum Stream : uint8_t { kA, kB, kC, kD };
  std::vector<Incoming> arrivals;
  for (int64_t second = 0; second <= 6; ++second) {
    Instant at = Instant() + (second + 1) * kEventTime;
    const auto add = [&](Stream stream, int64_t stamp, Role role) {
      at += Nanos(1);
      arrivals.push_back({at, stamp, stream, role});
    };
    const Role role = second < 2 ? Role::kFirst : Role::kNewer;
    if (second < 6) add(kC, second, role);
    add(kA, second, role);
    if (second >= 3) add(second % 2 == 1 ? kD : kB, (second - 3) / 2, Role::kLast);
  }
  return Simulate(settings, arrivals);
}

const Registration kAsPublished({"service_as_published",
                                 "Two joins, with the arrivals of the 2002 paper's example",
                                 {{"ejf", 1}},
                                 AsPublished});
const Registration kInBursts({"service_in_bursts",
                              "Two joins, whose incidents end behind a burst of nine newer events",
                              {{"ejf", 1}},
                              InBursts});
const Registration kSteady({"service_steady",
                            "The same events, arriving at random to keep a worker `load`% busy",
                            {{"ejf", 1}, {"load", 80}},
                            Steady});

}  // namespace
}  // namespace dquob::bench
