// What reordering gains when the data shifts, and what watching for that costs when it does not.
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "dquob/node.h"
#include "quoblet/api/create_node.h"

namespace dquob::bench {
namespace {

// Blocks with no fill value, nothing negative, and a peak in their first row.
constexpr char kPeaksRule[] =
    "CREATE RULE peaks IF SELECT * FROM blocks WHERE quality >= 0 AND array_max(values) < 1e19"
    " AND array_min(values) >= 0 AND array_max(values[0:50]) > 20";
constexpr float kPeak = 30;
constexpr float kFill = 1e20F;
constexpr double kSecondsBeforeShift = 1;
constexpr double kLongestAdaptation = 20;

// The pool's events, of which only the one with ticket 0 passes. Before the shift the others have
// a fill value; after it they lack a peak.
std::vector<Buffer> Weather(const Pool& pool, bool shifted) {
  std::vector<Buffer> events;
  for (const Buffer& event : pool.events) {
    std::vector<uint8_t> bytes(event.bytes().begin(), event.bytes().end());
    const Block& block = BlockOf(bytes.data());
    auto& values = const_cast<flatbuffers::Vector<float>&>(*block.values());
    if (Passes(block, 1) || !shifted) values.Mutate(1, kPeak);
    if (!Passes(block, 1) && !shifted) values.Mutate(values.size() / 2, kFill);
    events.push_back(Buffer::Own(std::move(bytes)));
  }
  return events;
}

class PeakFinder {
 public:
  PeakFinder() { Must(node_.Deploy(kPeaksRule)); }

  // Publishes whole cycles of `events`, checks the results, and gives the number of events.
  uint64_t Feed(const std::vector<Buffer>& events, double seconds) {
    Subscription results = Must(node_.Subscribe("SELECT * FROM peaks"));
    std::vector<uint64_t> due;
    for (const Buffer& event : events) {
      if (Passes(BlockOf(event), 1)) due.push_back(Digest(BlockOf(event)));
    }
    Tally tally;
    const auto take = [&](const absl::StatusOr<Item>& item) {
      tally.Add(Digest(*MustBeEvent(item).As<Block>()));
    };
    const uint64_t cycles = CycleUntil(NowSeconds() + seconds, events, [&](const Buffer& event) {
      Must(blocks_.Publish(event));
      if (&event != &events.back()) return;
      while (true) {
        const absl::StatusOr<Item> item = results.Next(absl::ZeroDuration());
        if (absl::IsDeadlineExceeded(item.status())) return;
        take(item);
      }
    });
    Tally expected;
    expected.AddRepeated(due, cycles);
    while (tally.count < expected.count) take(results.Next());
    tally.MustEqual(expected);
    return cycles * events.size();
  }

  double QueryNanos() {
    for (const RuleStats& rule : Must(node_.Stats()).rules) {
      if (rule.name == "peaks") return static_cast<double>(rule.counters.query_ns);
    }
    Fail("the rule has gone");
  }

  Node& node() { return node_; }

 private:
  Node node_ = Must(Node::Create());
  Publisher blocks_ = AdvertiseBlocks(node_, "blocks");
};

Numbers AfterAShift(const Settings& settings) {
  const Pool pool(kMediumBytes, 100);
  PeakFinder finder;
  finder.Feed(Weather(pool, /*shifted=*/false), kSecondsBeforeShift);

  const std::vector<Buffer> shifted = Weather(pool, /*shifted=*/true);
  Subscription reorders = Must(finder.node().Subscribe(
      "SELECT * FROM sys.reoptimise WHERE best_order LIKE 'array_max(values[%'"));
  const bool reorder = settings["reorder"] != 0;
  if (!reorder) Must(Must(finder.node().FindRule("sys.reoptimise")).Disable());
  const double shift = NowSeconds();
  while (reorder && !reorders.Next(absl::ZeroDuration()).ok()) {
    if (NowSeconds() > shift + kLongestAdaptation) Fail("the rule was not reordered");
    finder.Feed(shifted, 0.02);
  }
  const double adapted = NowSeconds();

  Numbers figures;
  for (const double seconds : Phases(settings)) {
    const double query_ns = finder.QueryNanos();
    const double start = NowSeconds();
    const uint64_t events = finder.Feed(shifted, seconds);
    figures = Rates(events, pool.event_bytes(), NowSeconds() - start);
    figures["query_ns"] = (finder.QueryNanos() - query_ns) / static_cast<double>(events);
  }
  figures["seconds_to_adapt"] = adapted - shift;
  return figures;
}

// The other terms hold for every event.
Numbers Introspected(const Settings& settings) {
  const bool on_worker = settings["worker"] != 0;
  const size_t pass = on_worker ? 100 : 1;
  const std::string query =
      Cat(SelectPassing("blocks", pass), " AND level_min >= 0 AND quality >= 0",
          on_worker ? " AND array_min(values) >= 0 AND array_max(values) <= 10" : "");
  const Optimisations optimisations{.introspect = settings["introspect"] != 0};
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    ConsumeBlocks(Must(CreateNode({}, optimisations)), query, Placement::kSource, link);
  });
  const Pool pool = Pool::ForStream(kSmallBytes, pass);
  return ProduceBlocks(settings, pool, pass, Must(CreateNode(OnTcp(), optimisations)), peer);
}

const Registration kAfterAShift({"dquob_shift",
                                 "A rule of cheap and costly terms, after its data has shifted",
                                 {{"reorder", 1}},
                                 AfterAShift});
const Registration kIntrospected({"dquob_introspect",
                                  "A query at the source, with statistics and housekeeping or not",
                                  {{"introspect", 1}, {"worker", 0}},
                                  Introspected});

}  // namespace
}  // namespace dquob::bench
