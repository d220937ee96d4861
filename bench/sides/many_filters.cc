// Many subscriptions to one channel, each with a filter of its own.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "dquob/node.h"

namespace dquob::bench {
namespace {

// Enough that no branch predictor can learn the path of each through an index.
constexpr size_t kDistinctEvents = 20'000;
constexpr size_t kEventsPerMatch = 100;
// The filters lie at random among this many places, so the events that miss fall between them.
constexpr size_t kPlaces = 100'000;

// The subscriptions, and a cycle of events of which one in a hundred is for one of them.
class Crowd {
 public:
  Crowd(size_t filters, bool by_range) : by_range_(by_range), places_(kPlaces) {
    if (filters == 0 || filters > kPlaces / 2) Fail("filters is from 1 to 50,000");
    std::mt19937 random(7);
    std::iota(places_.begin(), places_.end(), 0);
    std::ranges::shuffle(places_, random);
    const Pool pool(kSmallBytes, 1);
    for (size_t i = 0; i < kDistinctEvents; ++i) {
      const bool matches = i % kEventsPerMatch == 0;
      const size_t at = matches ? random() % filters : filters + random() % (kPlaces - filters);
      events.push_back(EventAt(BlockOf(pool.events[0]), places_[at]));
      if (matches) matches_.push_back({at, Digest(BlockOf(events.back()))});
    }
  }

  std::string QueryOf(size_t filter) const {
    const int place = places_[filter];
    return Cat("SELECT * FROM blocks WHERE ",
               by_range_ ? Cat("lat_min >= ", place, " AND lat_min < ", place + 1)
                         : Cat("species = ", place));
  }

  // Takes the results of one cycle, each from the subscription that must have it.
  void Check(std::vector<Subscription>& subscriptions) const {
    for (const Match& match : matches_) {
      const absl::StatusOr<Item> item = subscriptions[match.filter].Next();
      if (Digest(*MustBeEvent(item).As<Block>()) != match.digest) Fail("a result is wrong");
    }
  }

  std::vector<Buffer> events;

 private:
  struct Match {
    size_t filter = 0;
    uint64_t digest = 0;
  };

  static Buffer EventAt(const Block& like, int place) {
    flatbuffers::FlatBufferBuilder builder(kSmallBytes + 64);
    builder.ForceDefaults(true);
    const auto values = builder.CreateVector(like.values()->data(), like.values()->size());
    builder.Finish(CreateBlock(builder, like.timestep(), like.ticket(), place, like.level_min(),
                               like.level_max(), static_cast<float>(place) + 0.5F, like.lat_max(),
                               like.lon_min(), like.lon_max(), like.quality(), values));
    return Buffer::Own(builder.Release());
  }

  const bool by_range_;
  std::vector<int> places_;  // The first are those of the filters.
  std::vector<Match> matches_;
};

Numbers ManyFilters(const Settings& settings) {
  const Crowd crowd(settings["filters"], settings["range"] != 0);
  Node source = Must(Node::Create(OnTcp()));
  Node remote = Must(Node::Create());
  Publisher publisher = AdvertiseBlocks(source, "blocks");

  const double began = NowSeconds();
  std::vector<Subscription> subscriptions;
  for (size_t i = 0; i < settings["filters"]; ++i) {
    subscriptions.push_back(Must(settings["tcp"] != 0
                                     ? remote.Subscribe(source.endpoints()[0], crowd.QueryOf(i))
                                     : source.Subscribe(crowd.QueryOf(i))));
  }
  const double subscribing = NowSeconds() - began;

  uint64_t events = 0;
  double seconds = 0;
  for (bool warm = false; seconds < settings.seconds(); warm = true) {
    const double start = NowSeconds();
    for (const Buffer& event : crowd.events) Must(publisher.Publish(event));
    if (warm) {
      seconds += NowSeconds() - start;
      events += crowd.events.size();
    }
    crowd.Check(subscriptions);
  }
  Must(publisher.Close());
  for (Subscription& subscription : subscriptions) MustEnd(subscription);

  Numbers figures = Rates(events, kSmallBytes, seconds);
  figures["ns_per_subscribe"] = subscribing * 1e9 / static_cast<double>(subscriptions.size());
  return figures;
}

const Registration kManyFilters({"dquob_many_filters",
                                 "Publishing to many filters, of which 1% of the events match one",
                                 {{"filters", 10'000}, {"range", 0}, {"tcp", 0}},
                                 ManyFilters});

}  // namespace
}  // namespace dquob::bench
