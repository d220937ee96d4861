#include "channels/start_log.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

#include "tests/support/samples.h"

namespace dquob {
namespace {

// However the keeping changes, what a reader is given runs without a hole into the live events.
TEST(StartLog, GivesOfEachProducerOnlyAnUnbrokenRunUpToItsLatestEvent) {
  const Record record = Sample(0);
  size_t given = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    StartLog log(TimeSource::System());
    std::array<uint64_t, 4> published{};  // By epoch.
    for (size_t step = 0; step < 60; ++step) {
      if (random() % 4 == 0) {
        log.Keep({.what = static_cast<Keeping::What>(random() % 3),
                  .bytes = size_t{512} << random() % 8});
      } else {
        const uint64_t epoch = random() % (1 + step / 15);
        Offer event(record);
        event.envelope = {.sequence = published[epoch]++, .producer = Producer("p", epoch)};
        log.Note(event);
      }
      std::map<uint64_t, uint64_t> next;  // By epoch.
      const StartLog::Owed owed = log.OwedSince(Instant::min());
      for (const StartLog::Entry* entry : owed.kept) {
        const Envelope& event = entry->item.event()->envelope;
        uint64_t& expected = next.try_emplace(event.producer.epoch(), event.sequence).first->second;
        ASSERT_EQ(event.sequence, expected++) << "seed " << seed;
        ++given;
      }
      for (const auto& [epoch, end] : next) ASSERT_EQ(end, published[epoch]) << "seed " << seed;
    }
  }
  EXPECT_GT(given, 1000);
}

}  // namespace
}  // namespace dquob
