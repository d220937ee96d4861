// Array expressions and memcpy, each on one thread.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "dquob/node.h"

namespace dquob::bench {
namespace {

// The grid of a medium event.
constexpr size_t kLevels = 38;
constexpr size_t kRows = 40;
constexpr size_t kColumns = 50;

// Some whole levels from the middle of the grid.
class Levels {
 public:
  explicit Levels(size_t count) : first_((kLevels - count) / 2), count_(count) {
    if (count < 1 || count > kLevels) Fail(Cat("levels is from 1 to ", kLevels));
  }

  std::string Sql() const {
    return Cat("reshape(values, ", kLevels, ", ", kRows, ", ", kColumns, ")[", first_, ":",
               first_ + count_, ", :, :]");
  }
  std::span<const float> Of(const Buffer& event) const {
    return ValuesOf(BlockOf(event)).subspan(first_ * kRows * kColumns, length());
  }
  size_t length() const { return count_ * kRows * kColumns; }
  size_t bytes() const { return length() * sizeof(float); }

 private:
  size_t first_;
  size_t count_;
};

// Times `handle`, which must give what `reference` does for each event.
template <typename Handle, typename Reference>
Numbers Time(const Settings& settings, const Pool& pool, size_t bytes_each, Handle handle,
             Reference reference) {
  std::vector<uint64_t> due;
  for (const Buffer& event : pool.events) due.push_back(reference(event));
  Numbers figures;
  for (const double seconds : Phases(settings)) {
    Tally tally;
    const double start = NowSeconds();
    const uint64_t cycles = CycleUntil(start + seconds, pool.events,
                                       [&](const Buffer& event) { tally.Add(handle(event)); });
    figures = Rates(tally.count, bytes_each, NowSeconds() - start);
    Tally expected;
    expected.AddRepeated(due, cycles);
    tally.MustEqual(expected);
  }
  return figures;
}

// Times a query of one expression from Publish to Next. With no workers, it runs inside them.
template <typename DigestOf, typename Reference>
Numbers TimeQuery(const Settings& settings, const Pool& pool, std::string_view expression,
                  size_t bytes_each, DigestOf digest_of, Reference reference) {
  Node node = Must(Node::Create({.workers = 0}));
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  Subscription results = Must(node.Subscribe(Cat("SELECT ", expression, " AS result FROM blocks")));
  const auto handle = [&](const Buffer& event) {
    Must(blocks.Publish(event));
    return digest_of(MustBeEvent(results.Next()).record["result"]);
  };
  Numbers figures = Time(settings, pool, bytes_each, handle, reference);
  Must(blocks.Close());
  MustEnd(results);
  return figures;
}

Numbers ArrayMax(const Settings& settings) {
  const Pool pool = Pool::ForStream(settings["bytes"]);
  return TimeQuery(
      settings, pool, "array_max(values)", pool.event_bytes(),
      [](const ValueView& result) { return Bits(Must(result.Get<float>())); },
      [](const Buffer& event) { return Bits(std::ranges::max(ValuesOf(BlockOf(event)))); });
}

Numbers Slice(const Settings& settings) {
  const Levels levels(settings["levels"]);
  return TimeQuery(
      settings, Pool::ForStream(kMediumBytes), levels.Sql(), levels.bytes(),
      [](const ValueView& result) { return Digest(Must(result.Get<std::span<const float>>())); },
      [&](const Buffer& event) { return Digest(levels.Of(event)); });
}

Numbers CopyEvent(const Settings& settings) {
  const Pool pool = Pool::ForStream(settings["bytes"]);
  constexpr size_t kPageBytes = 4096;
  std::vector<uint8_t> room(pool.event_bytes() + kPageBytes);
  const auto handle = [&](const Buffer& event) {
    // Some processors copy many times slower between two addresses at nearly one place in their
    // pages.
    const uintptr_t distance = reinterpret_cast<uintptr_t>(event.bytes().data()) -
                               reinterpret_cast<uintptr_t>(room.data());
    uint8_t* const copy = room.data() + (distance + kPageBytes / 2) % kPageBytes;
    std::memcpy(copy, event.bytes().data(), pool.event_bytes());
    Clobber(copy);
    return Digest(BlockOf(copy));
  };
  return Time(settings, pool, pool.event_bytes(), handle,
              [](const Buffer& event) { return Digest(BlockOf(event)); });
}

Numbers CopyLevels(const Settings& settings) {
  const Levels levels(settings["levels"]);
  std::vector<float> copy(levels.length());
  const auto handle = [&](const Buffer& event) {
    std::memcpy(copy.data(), levels.Of(event).data(), levels.bytes());
    Clobber(copy.data());
    return Digest(copy);
  };
  return Time(settings, Pool::ForStream(kMediumBytes), levels.bytes(), handle,
              [&](const Buffer& event) { return Digest(levels.Of(event)); });
}

const Registration kArrayMax({"dquob_array_max",
                              "The greatest value of each event's array",
                              {{"bytes", kMediumBytes}},
                              ArrayMax});
const Registration kSlice(
    {"dquob_slice", "Some of the 38 levels of each medium event", {{"levels", 19}}, Slice});
const Registration kCopyEvent(
    {"memcpy", "Each event, copied into one buffer", {{"bytes", kMediumBytes}}, CopyEvent});
const Registration kCopyLevels({"memcpy_levels",
                                "Some levels of each medium event, copied into one buffer",
                                {{"levels", 19}},
                                CopyLevels});

}  // namespace
}  // namespace dquob::bench
