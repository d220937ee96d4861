// To and from the tables of stored.fbs. What is read is untrusted.
#ifndef DQUOB_STORE_JETSTREAM_FORMAT_H_
#define DQUOB_STORE_JETSTREAM_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/item.h"
#include "dquob/limits.h"
#include "query/compiler.h"

namespace dquob::jetstream {

// A reader refuses a higher one, with Unimplemented. Other faults are DataLoss.
inline constexpr uint32_t kFormat = 1;
inline constexpr uint32_t kMaxLanes = 120;

using Encoded = std::vector<uint8_t>;

enum class Writers : uint8_t { kProducer, kGroup, kPartitions };

struct Description {
  // A group's members write in no order, and so cannot count what a lane has had.
  bool is_ordered() const { return writers != Writers::kGroup; }

  ChannelType type;
  uint32_t lanes = 1;
  std::string key;
  Writers writers = Writers::kProducer;
  std::string group;
  std::string origin;
  // 0 where there is none.
  uint64_t identity = 0;
  uint64_t query = 0;
};

Encoded Encode(const Description& description);
absl::StatusOr<Description> DecodeDescription(Bytes bytes, const Limits& limits);

// These mirror the tables, which say what the members mean.
struct LaneState {
  bool operator==(const LaneState&) const = default;

  uint64_t run = 0;
  uint64_t events = 0;
  uint64_t gaps = 0;
  Progress progress;
  std::optional<absl::StatusCode> end;
};

struct Peak {
  int64_t time_ns = Progress::kNone;
  int64_t sequence = -1;
};

struct Cursor {
  std::string channel;
  uint64_t position = 0;
  uint64_t replay = 0;
  bool ended = false;
  std::vector<LaneState> lanes;
  bool from_beginning = true;
  int64_t stored_at = 0;
};

struct Place {
  uint64_t query = 0;
  std::vector<Cursor> cursors;
  uint64_t done = 0;
  uint32_t input = 0;
  uint64_t message = 0;
  bool at_end = false;
  bool finished = false;
  int64_t min_time_ns = Progress::kNone;
  uint64_t min_sequence = 0;
  bool closes_early = true;
};

Encoded Encode(const Place& place);
absl::StatusOr<Place> DecodePlace(Bytes bytes);

// All of a message but its items.
struct Head {
  uint32_t lane = 0;
  LaneState state;
  std::string end_message;
  Peak earlier;
  Peak peak;
  Encoded place;
  uint64_t copy_of = 0;

  void SetEnd(const absl::Status& status);
};

// Gathers the events and gaps of one message.
class Packer {
 public:
  // More than a message needs beside its Place and its items, headers included.
  static constexpr size_t kOverhead = 2048;

  bool empty() const { return events_.empty() && gaps_.empty(); }
  size_t events() const { return events_.size(); }
  size_t gaps() const { return gaps_.size(); }
  // Whether `item` can join the rest, in a message that has `room` bytes for items.
  bool Admits(const Item& item, size_t room) const;

  void Add(Item item, bool in_every_lane = false);  // An event or a gap.
  // Leaves it empty.
  Encoded Finish(const Head& head);

 private:
  struct PlacedGap {
    size_t before;
    Gap gap;
    bool in_every_lane;
  };

  size_t CostOf(const Item& item) const;

  std::vector<Event> events_;
  std::vector<PlacedGap> gaps_;
  size_t bytes_ = 0;
};

struct Batch {
  Head head;
  std::vector<Item> items;  // Events and gaps. An event that fails verification becomes a gap.
  // How many were stored.
  uint64_t events = 0;
  uint64_t gaps = 0;
};

absl::StatusOr<Head> DecodeHead(Bytes message);
// The gaps that every lane has are left out, unless it belongs to `first_lane`.
absl::StatusOr<Batch> DecodeBatch(Bytes message, const Schema& schema, const Limits& limits,
                                  uint32_t first_lane);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_FORMAT_H_
