#ifndef DQUOB_ITEM_H_
#define DQUOB_ITEM_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "dquob/record.h"

namespace dquob {

// One run of one publisher. It is held by value, so that an envelope copies as plain bytes.
class Producer {
 public:
  static constexpr size_t kMaxNameBytes = 39;

  Producer() = default;
  // A longer name is cut short.
  Producer(std::string_view name, uint64_t epoch)
      : epoch_(epoch), size_(static_cast<uint8_t>(std::min(name.size(), kMaxNameBytes))) {
    std::copy_n(name.data(), size_, name_.data());
  }

  // `_source` in a query.
  std::string_view name() const { return {name_.data(), size_}; }
  // Differs between any two publishers, and between two runs of one.
  uint64_t epoch() const { return epoch_; }

 private:
  uint64_t epoch_ = 0;
  std::array<char, kMaxNameBytes> name_{};
  uint8_t size_ = 0;
};

// What travels beside an event's bytes.
struct Envelope {
  int64_t time_ns = 0;    // `_time`: nanoseconds since 1970, UTC.
  int64_t step = 0;       // `_step`: logical time.
  uint64_t sequence = 0;  // `_seq`: from 0, for each producer.
  Producer producer;
  // Whether the event was behind its channel's progress. That is settled when it is published, so
  // it does not depend on where a query runs.
  bool late_time = false;
  bool late_step = false;
};

struct Event {
  Envelope envelope;
  Record record;

  template <typename T>
  const T* As() const {
    return record.As<T>();
  }
};

// No later event is earlier than this, unless it is marked late.
struct Progress {
  static constexpr int64_t kNone = std::numeric_limits<int64_t>::min();

  int64_t time_ns = kNone;
  int64_t step = kNone;

  bool operator==(const Progress&) const = default;
};

// Events were lost here. An event that a query rejects is not lost.
struct Gap {
  enum class Reason : uint8_t {
    kSlowSubscriber,  // A queue overflowed under `drop`.
    kSuperseded,      // A newer event took its place under `latest`.
    kMalformed,       // Bytes from a peer failed verification.
    kActionFailed,    // An action or user function reported an error.
    kProducerLost,    // One of a channel's producers failed or vanished.
    kEvicted,         // A window or retained set gave up rows that were still wanted.
    kLate,            // An operator that goes by time dropped late events.
    kExpired,         // A stored channel no longer has them.
    kMissedStart,     // The reader was waiting when they were published, and could not be reached.
  };

  Reason reason = Reason::kSlowSubscriber;
  // How many were lost at the place of the loss, if known. A query further on might have rejected
  // some of them.
  std::optional<uint64_t> count;
  std::string detail;
  // Set if the loss can still cost results: it can until the stream's progress passes either part
  // of this. Readers that join before then get the Gap too.
  std::optional<Progress> until;

  // A sentence for people.
  std::string ToString() const;
};

// The last item. With an OK status, the producer finished and everything before it has arrived.
struct End {
  absl::Status status;
};

// One element of a stream. Exactly one accessor gives a pointer that is not null.
class Item {
 public:
  Item() = default;
  // NOLINTBEGIN(google-explicit-constructor): each of the four is an item.
  Item(Event event) : value_(std::move(event)) {}
  Item(Progress progress) : value_(progress) {}
  Item(Gap gap) : value_(std::move(gap)) {}
  Item(End end) : value_(std::move(end)) {}
  // NOLINTEND(google-explicit-constructor)

  const Event* event() const { return std::get_if<Event>(&value_); }
  const Progress* progress() const { return std::get_if<Progress>(&value_); }
  const Gap* gap() const { return std::get_if<Gap>(&value_); }
  const End* end() const { return std::get_if<End>(&value_); }

  Event* event() { return std::get_if<Event>(&value_); }
  Gap* gap() { return std::get_if<Gap>(&value_); }

 private:
  std::variant<Progress, Event, Gap, End> value_;
};

}  // namespace dquob

#endif  // DQUOB_ITEM_H_
