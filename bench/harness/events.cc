#include "bench/harness/events.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "base/status.h"
#include "bench/event_bfbs_generated.h"
#include "bench/harness/side.h"

namespace dquob::bench {
namespace {

constexpr size_t kTickets = 100;

class BlockMaker {
 public:
  explicit BlockMaker(size_t bytes) {
    const size_t overhead = Make(0, 0).bytes().size();
    if (bytes < overhead + sizeof(float)) {
      Fail(Cat("an event needs at least ", overhead + sizeof(float), " bytes"));
    }
    length_ = (bytes - overhead) / sizeof(float);
    noise_.resize(2 * length_);
    for (float& value : noise_) value = Real(0, 10);
  }

  int Integer(size_t below) { return static_cast<int>(random_() % below); }

  Buffer Make(int timestep, int ticket) {
    builder_.Clear();
    // So that a scalar which happens to be 0 does not change the event's size.
    builder_.ForceDefaults(true);
    const auto values = builder_.CreateVector(noise_.data() + Integer(length_ + 1), length_);
    const int species = Integer(8);
    const int level = Integer(34);
    const float lat = Real(-90, 80);
    const float lon = Real(-180, 160);
    const float quality = Real(0, 1);
    builder_.Finish(CreateBlock(builder_, timestep, ticket, species, level, level + 4, lat,
                                lat + 10, lon, lon + 20, quality, values));
    const uint8_t* bytes = builder_.GetBufferPointer();
    return Buffer::Own(std::vector<uint8_t>(bytes, bytes + builder_.GetSize()));
  }

 private:
  float Real(float low, float high) { return low + (high - low) * Integer(1 << 24) / (1 << 24); }

  std::mt19937 random_{2000};
  flatbuffers::FlatBufferBuilder builder_;
  size_t length_ = 0;
  std::vector<float> noise_ = {0};  // Each event's array is a stretch of it.
};

}  // namespace

Schema BlockSchema() {
  return Must(Schema::FromBinary({BlockBinarySchema::data(), BlockBinarySchema::size()}));
}

Pool Pool::ForStream(size_t bytes, size_t pass_percent) {
  if (pass_percent < 1 || pass_percent > 100) Fail("pass is a percentage, from 1 to 100");
  const size_t fewest = pass_percent < 100 ? kTickets : 10;
  const size_t count = std::clamp<size_t>(32'000'000 / std::max<size_t>(bytes, 1), fewest, 1000);
  return {bytes, count < kTickets ? count : count - count % kTickets};
}

Pool::Pool(size_t bytes, size_t count) {
  if (count == 0) Fail("a pool needs at least one event");
  BlockMaker maker(bytes);
  std::vector<size_t> tickets(count);
  std::iota(tickets.begin(), tickets.end(), 0);
  std::shuffle(tickets.begin(), tickets.end(), std::mt19937(2002));
  for (const size_t ticket : tickets) {
    events.push_back(maker.Make(maker.Integer(1000), static_cast<int>(ticket % kTickets)));
  }
  last = maker.Make(-1, 0);
}

void Tally::AddRepeated(std::span<const uint64_t> digests, uint64_t times) {
  for (uint64_t time = 0; time < times; ++time) {
    for (const uint64_t digest : digests) Add(digest);
  }
}

void Tally::MustEqual(const Tally& expected) const {
  if (count == expected.count && checksum == expected.checksum) return;
  Fail(Cat("wrong results: ", count, " with checksum ", checksum, ", where ", expected.count,
           " with checksum ", expected.checksum, " were due"));
}

}  // namespace dquob::bench
