#include "quoblet/link_probe.h"

#include <algorithm>
#include <chrono>

#include "channels/net/peer_link.h"
#include "quoblet/upstream.h"

namespace dquob {
namespace {

constexpr uint32_t kFirstPadding = 16 << 10;
// Seconds on the wire. A shorter time is lost in the noise, and a longer one need not be repeated.
constexpr double kTellingTime = 0.004;
constexpr double kAmpleTime = 0.05;
// A busy node only ever makes its link seem slower, so the best of these counts.
constexpr int kTellingTries = 3;

constexpr Nanos kProbePatience = std::chrono::seconds(2);
constexpr Nanos kProbeLife = std::chrono::seconds(30);
constexpr Nanos kExpectationLife = std::chrono::seconds(1);

PeerLink& LinkTo(const Upstream& node) { return node.connection().dialer()->session().link(); }

}  // namespace

LinkProbe::Known& LinkProbe::Find(const std::shared_ptr<Upstream>& node) {
  std::erase_if(known_, [](const auto& entry) { return entry.first.expired(); });
  Known& known = known_[node];
  while (!known.expected.empty() && known.expected.front().first < Now()) {
    known.expected_total -= known.expected.front().second;
    known.expected.pop_front();
  }
  return known;
}

Hop LinkProbe::HopFrom(const std::shared_ptr<Upstream>& node) {
  const Known& known = Find(node);
  const LinkFigures figures = LinkTo(*node).InboundFigures();
  return {.capacity = Now() < known.lapses ? std::max(known.capacity, figures.rate_in) : 0,
          .traffic = figures.rate_in + std::max(known.expected_total, 0.0),
          .delay = figures.bare_delay_ns * 1e-9};
}

void LinkProbe::Expect(const std::shared_ptr<Upstream>& node, double traffic) {
  Known& known = Find(node);
  known.expected.emplace_back(Now() + kExpectationLife, traffic);
  known.expected_total += traffic;
}

void LinkProbe::Measure(const std::shared_ptr<Upstream>& node, const Done<>& done) {
  Known& known = Find(node);
  if (Now() < known.lapses) return done(absl::OkStatus());
  known.waiting.push_back(done);
  if (known.waiting.size() == 1) Try(node, {.padding = kFirstPadding});
}

void LinkProbe::Try(const std::shared_ptr<Upstream>& node, Attempt attempt) {
  wire::RequestT request;
  request.survey = std::make_unique<wire::SurveyT>();
  request.survey->padding = attempt.padding;
  const Instant began = Now();
  const uint64_t bytes_before = LinkTo(*node).InboundFigures().bytes_in;
  const auto on_reply = [this, node, attempt, began, bytes_before](const auto& reply) {
    Known& known = Find(node);
    if (reply.ok()) {
      const LinkFigures figures = LinkTo(*node).InboundFigures();
      const double round_trip = 2e-9 * figures.bare_delay_ns;
      const double elapsed = std::chrono::duration<double>(Now() - began).count();
      const double on_the_wire = std::max(elapsed - round_trip, elapsed / 100);
      // Whatever else came meanwhile had to cross the link too.
      const auto bytes = static_cast<double>(figures.bytes_in - bytes_before);
      const bool tells = on_the_wire >= kTellingTime || attempt.padding == kMostPadding;
      const Attempt next{.padding = std::min(4 * attempt.padding, kMostPadding),
                         .telling = attempt.telling + (tells ? 1 : 0),
                         .best = std::max(attempt.best, bytes / on_the_wire)};
      if (next.telling < kTellingTries && on_the_wire < kAmpleTime) return Try(node, next);
      known.capacity = next.best;
      known.lapses = Now() + kProbeLife;
    }
    for (const Done<>& done : std::exchange(known.waiting, {})) done(reply.status());
  };
  node->connection().Call(std::move(request), began + kProbePatience, on_reply);
}

}  // namespace dquob
