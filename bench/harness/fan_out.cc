#include "bench/harness/fan_out.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <numeric>
#include <optional>
#include <thread>
#include <utility>

#include "bench/harness/stream.h"

namespace dquob::bench {
namespace {

// Beside a first phase that takes this long, the cost of a cold start is small.
constexpr double kWarmSeconds = 1;

}  // namespace

Numbers FanOutDefaults(Numbers more) {
  more.insert({{"bytes", kSmallBytes}, {"pass", 100}, {"subscribers", 1}, {"patience", 0}});
  return more;
}

Numbers LocalDefaults(Numbers more) {
  more.insert(
      {{"bytes", kSmallBytes}, {"pass", 100}, {"readers", 1}, {"borrowed", 0}, {"patience", 0}});
  return more;
}

Readers::Readers(size_t count, const std::function<void(const Link& link)>& body) {
  if (count == 0) Fail("readers is at least 1");
  while (all_.size() < count) all_.push_back(&peers_.emplace_back(Peer::In::kProcess, body));
}

void Readers::Meet(std::string_view message) const {
  for (const Peer& peer : peers_) peer.link().Send(message);
  for (const Peer& peer : peers_) peer.link().Receive();
}

Audience::Audience(const Link& producer, size_t subscribers)
    : producer_(producer), tallies_(subscribers), unfinished_(subscribers) {
  if (subscribers == 0) Fail("subscribers is at least 1");
}

void Audience::EndPhase() {
  const PhaseReport report{NowSeconds(), tallies_.front()};
  for (Tally& tally : tallies_) std::exchange(tally, {}).MustEqual(report.tally);
  unfinished_ = tallies_.size();
  producer_.SendValue(report);
}

Broadcast::Broadcast(const Settings& settings) : settings_(settings) {
  const size_t pass = settings["pass"];
  const Pool pool = Pool::ForStream(settings["bytes"], pass);
  stride_ = 100 / std::gcd(pass, size_t{100});

  std::vector<Buffer> passing;
  std::vector<Buffer> failing;
  for (const Buffer& event : pool.events) {
    (Passes(BlockOf(event), pass) ? passing : failing).push_back(event);
  }
  for (size_t i = 0; i < pool.events.size(); ++i) {
    std::vector<Buffer>& kind = (i + 1) * pass / 100 > i * pass / 100 ? passing : failing;
    events_.push_back(kind.back());
    kind.pop_back();
  }
  events_.push_back(pool.last);
}

Numbers Broadcast::RunPhases(const Audiences& audiences, const SendPhase& send) const {
  const double wanted = settings_.seconds();
  uint64_t strides = 1;
  double seconds = RunFirstPhase(audiences, send);
  bool done = seconds >= std::max(wanted, kWarmSeconds);
  while (!done) {
    // A very short phase says little about the rate, so it is followed by another warm-up.
    const double growth =
        seconds < wanted / 10 ? std::min(wanted / 5 / seconds, 20.0) : wanted / seconds;
    strides = static_cast<uint64_t>(std::ceil(strides * growth));
    seconds = RunPhase(audiences, send, strides * stride_);
    done = seconds >= wanted * 0.6;
  }
  return Rates(strides * stride_, events_.back().bytes().size(), seconds);
}

double Broadcast::RunFirstPhase(const Audiences& audiences, const SendPhase& send) const {
  const size_t patience = settings_["patience"];
  if (patience == 0) return RunPhase(audiences, send, stride_);
  std::promise<void> ended;
  const std::jthread watchdog([&, end = ended.get_future()] {
    if (end.wait_for(std::chrono::seconds(patience)) == std::future_status::ready) return;
    for (const Peer* audience : audiences) audience->Freeze();
    Finish({{"under_events_per_s", static_cast<double>(stride_) / patience}});
  });
  const double seconds = RunPhase(audiences, send, stride_);
  ended.set_value();
  return seconds;
}

double Broadcast::RunPhase(const Audiences& audiences, const SendPhase& send,
                           uint64_t count) const {
  const double start = NowSeconds();
  send(count);
  std::vector<PhaseReport> reports;
  for (const Peer* audience : audiences)
    reports.push_back(audience->link().ReceiveValue<PhaseReport>());

  std::vector<std::optional<uint64_t>> digests;
  for (const Buffer& event : events_) {
    const Block& block = BlockOf(event);
    digests.push_back(Passes(block, settings_["pass"]) ? std::optional(Digest(block))
                                                       : std::nullopt);
  }
  Tally expected;
  const auto expect = [&](size_t index) {
    if (digests[index]) expected.Add(*digests[index]);
  };
  Walk(count, expect);
  for (const PhaseReport& report : reports) report.tally.MustEqual(expected);
  return std::ranges::max(reports, {}, &PhaseReport::end_seconds).end_seconds - start;
}

}  // namespace dquob::bench
