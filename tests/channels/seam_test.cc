// Who is given a seam, and that it divides a stream's losses as it does its events.
#include "channels/seam.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <vector>

#include "channels/channel.h"
#include "channels/queue.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::shared_ptr<Queue> QueueOn(Channel& channel, QueueLimits limits, TapStart start = {}) {
  auto queue = std::make_shared<Queue>(limits);
  channel.Attach(std::make_shared<Tap>(nullptr, queue, TapMode(), std::move(start)));
  return queue;
}

std::vector<uint64_t> SerialsIn(Queue& queue) {
  std::vector<uint64_t> serials;
  while (queue.Front() != nullptr) {
    if (const std::optional<Seam> seam = AsSeam(queue.Pop())) serials.push_back(seam->serial);
  }
  return serials;
}

TEST(Seam, ReachesOnlyTheSinksWithItsKeyAndIsNotKept) {
  const auto channel = std::make_shared<Channel>();
  const auto own = QueueOn(*channel, {.bytes = 1 << 20, .seam_key = 7});
  const auto shared = QueueOn(*channel, {.bytes = 1 << 20, .seam_key = kEverySeam});
  const auto plain = QueueOn(*channel, {.bytes = 1 << 20});
  channel->Forward(SeamMark({7, 1}));
  channel->Forward(SeamMark({8, 2}));
  channel->Forward(SeamMark({0, 3}));
  const auto late = QueueOn(*channel, {.bytes = 1 << 20, .seam_key = 7}, {.since = Instant::min()});

  EXPECT_THAT(SerialsIn(*own), ElementsAre(1));
  EXPECT_THAT(SerialsIn(*shared), ElementsAre(1, 2, 3));
  EXPECT_EQ(plain->Front(), nullptr);
  EXPECT_THAT(SerialsIn(*late), IsEmpty());
  EXPECT_FALSE(channel->has_lasting_gaps());
}

TEST(Seam, DoesNotPileUpInAFullSinkThatBlocks) {
  const auto channel = std::make_shared<Channel>();
  const auto queue = QueueOn(*channel, {.bytes = 1, .seam_key = kEverySeam});
  for (uint64_t serial = 0; serial < 1000; ++serial) channel->Forward(SeamMark({7, serial}));
  EXPECT_EQ(SerialsIn(*queue).size(), 64);
  channel->Forward(SeamMark({7, 1000}));
  EXPECT_THAT(SerialsIn(*queue), ElementsAre(1000));
}

TEST(Seam, KeepsItsPlaceAmongTheEventsThatAQueueDrops) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto channel = std::make_shared<Channel>();
    const auto queue =
        QueueOn(*channel, {.overflow = seed % 2 == 0 ? Overflow::kDrop : Overflow::kLatest,
                           .bytes = 200 + random() % 3000,
                           .seam_key = 7});
    // A seam's serial is the number of events before it.
    uint64_t put = 0;
    uint64_t accounted = 0;
    std::optional<uint64_t> last_put;
    std::optional<uint64_t> last_read;
    const auto read_one = [&] {
      const Item item = queue->Pop();
      if (const std::optional<Seam> seam = AsSeam(item)) {
        EXPECT_EQ(seam->serial, accounted) << "seed " << seed;
        last_read = seam->serial;
      } else {
        accounted += item.gap() != nullptr ? item.gap()->count.value_or(0) : 1;
      }
    };
    for (int step = 0; step < 300; ++step) {
      const uint32_t choice = random() % 20;
      if (choice < 15) {
        Offer event(Sample(static_cast<int64_t>(put++)));
        channel->Forward(event);
      } else if (choice < 18) {
        channel->Forward(SeamMark({7, last_put.emplace(put)}));
      } else if (queue->Front() != nullptr) {
        read_one();
      }
    }
    while (queue->Front() != nullptr) read_one();
    EXPECT_EQ(accounted, put) << "seed " << seed;
    EXPECT_EQ(last_read, last_put) << "seed " << seed;
  }
}

}  // namespace
}  // namespace dquob
