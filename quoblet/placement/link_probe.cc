#include "quoblet/placement/link_probe.h"

#include <algorithm>
#include <chrono>

#include "channels/session/peer_link.h"
#include "quoblet/client/upstream.h"

namespace dquob {
namespace {

constexpr uint32_t kFirstPadding = 16 << 10;
// Seconds on the wire. A shorter time is lost in the noise, and a longer one is not spent twice.
constexpr double kTellingTime = 0.02;
constexpr double kAmpleTime = 0.5;

constexpr Nanos kProbePatience = std::chrono::seconds(2);
constexpr Nanos kProbeLife = std::chrono::seconds(30);
constexpr Nanos kExpectationLife = std::chrono::seconds(1);

PeerLink& LinkTo(const Upstream& node) { return node.connection().dialer()->session().link(); }

}  // namespace

LinkProbe::Known& LinkProbe::Find(const std::shared_ptr<Upstream>& node) {
  std::erase_if(known_, [](const auto& entry) { return entry.first.expired(); });
  Known& known = known_[node];
  while (!known.expected.empty() && known.expected.front().first < clock_.Now()) {
    known.expected_total -= known.expected.front().second;
    known.expected.pop_front();
  }
  return known;
}

Hop LinkProbe::HopFrom(const std::shared_ptr<Upstream>& node, bool looks_ahead) {
  const Known& known = Find(node);
  const LinkFigures figures = LinkTo(*node).InboundFigures();
  return {.capacity = clock_.Now() < known.lapses ? std::max(known.capacity, figures.rate_in) : 0,
          .traffic = figures.rate_in + (looks_ahead ? std::max(known.expected_total, 0.0) : 0),
          .delay = figures.bare_delay_ns * 1e-9};
}

void LinkProbe::Expect(const std::shared_ptr<Upstream>& node, double traffic) {
  Known& known = Find(node);
  known.expected.emplace_back(clock_.Now() + kExpectationLife, traffic);
  known.expected_total += traffic;
}

void LinkProbe::Measure(const std::shared_ptr<Upstream>& node, const Done<>& done) {
  Known& known = Find(node);
  if (clock_.Now() < known.lapses) return done(absl::OkStatus());
  known.waiting.push_back(done);
  if (known.waiting.size() == 1)
    Try(node, {.round_trip = 2 * HopFrom(node, /*looks_ahead=*/false).delay});
}

void LinkProbe::Try(const std::shared_ptr<Upstream>& node, Attempt attempt) {
  wire::RequestT request;
  request.survey = std::make_unique<wire::SurveyT>();
  request.survey->padding = attempt.padding;
  const Instant began = clock_.Now();
  const uint64_t bytes_before = LinkTo(*node).InboundFigures().bytes_in;
  const auto on_reply = [this, node, attempt, began, bytes_before](const auto& reply) {
    Known& known = Find(node);
    if (reply.ok()) {
      const double elapsed = std::chrono::duration<double>(clock_.Now() - began).count();
      const double round_trip = std::min(attempt.round_trip, elapsed);
      const double on_the_wire = std::max(elapsed - round_trip, elapsed / 100);
      // Whatever else came meanwhile had to cross the link too.
      const auto bytes =
          static_cast<double>(LinkTo(*node).InboundFigures().bytes_in - bytes_before);
      if (attempt.padding == 0 || (attempt.padding < kMostPadding && on_the_wire < kTellingTime)) {
        return Try(node, {std::max(4 * attempt.padding, kFirstPadding), round_trip});
      }
      // A busy node only ever makes its link seem slower, so the better of two tries counts.
      if (attempt.earlier == 0 && on_the_wire < kAmpleTime) {
        return Try(node, {attempt.padding, round_trip, bytes / on_the_wire});
      }
      known.capacity = std::max(attempt.earlier, bytes / on_the_wire);
      known.lapses = clock_.Now() + kProbeLife;
    }
    for (const Done<>& done : std::exchange(known.waiting, {})) done(reply.status());
  };
  node->connection().Call(std::move(request), began + kProbePatience, on_reply);
}

}  // namespace dquob
