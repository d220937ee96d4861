#ifndef DQUOB_CHANNELS_START_LOG_H_
#define DQUOB_CHANNELS_START_LOG_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/clock.h"
#include "channels/offer.h"
#include "channels/queue_memory.h"
#include "channels/stamping.h"
#include "dquob/item.h"

namespace dquob {

// What a channel keeps for the readers that are on their way to it.
struct Keeping {
  enum class What : uint8_t {
    kNothing,
    kStarts,      // Every event of each producer that begins from now on.
    kEverything,  // The events of the producers that are under way, too.
  };

  What what = What::kNothing;
  size_t bytes = 0;
  // Whether producers wait once `bytes` are kept. If not, all that is kept is given up.
  bool blocks = false;
  std::shared_ptr<QueueMemory> memory;  // What is kept counts against it, if it is set.
};

// Remembers when each of a channel's producers began, and keeps their events while readers are
// awaited. From that it works out what a reader is owed for the time that it has waited: the events
// themselves, or else a Gap. Not thread-safe.
class StartLog {
 public:
  struct Entry {
    Item item;  // An event or a Gap.
    Instant arrival;
  };
  // What a new reader is given before anything else, in this order.
  struct Owed {
    std::optional<Progress> unseen;  // For LateJoin.
    std::optional<Gap> missed;
    std::vector<const Entry*> kept;  // Valid until the log changes.
  };
  // What is left to say of a channel that has gone.
  struct Summary {
    Instant latest_start = Instant::min();
    std::optional<uint64_t> events;  // Known if there was just one producer.
  };

  explicit StartLog(const TimeSource& clock);

  void Note(Offer& event) {
    if (event.envelope.producer.epoch() != epoch_ || starts_.empty()) [[unlikely]] {
      SwitchTo(event.envelope.producer.epoch());
    }
    ++uncounted_;
    if (keeps_current_) [[unlikely]] {
      return KeepEvent(event);
    }
    Raise(unseen_, {event.envelope.time_ns, event.envelope.step});
  }
  // As Note, if the event is not to be kept and has the last one's producer. Otherwise it gives
  // false, and notes nothing.
  bool NoteIfRoutine(const Envelope& envelope) {
    if (envelope.producer.epoch() != epoch_ || starts_.empty() || keeps_current_) return false;
    ++uncounted_;
    Raise(unseen_, {envelope.time_ns, envelope.step});
    return true;
  }
  void Note(const Gap& gap);
  // Says that events up to here have passed, or have been left out further up.
  void NoteUnseen(Progress unseen) { Raise(unseen_, unseen); }

  // `give_way` is as in QueueMemory::Account::Holder, and is to call GiveWay.
  void Keep(const Keeping& keeping, std::function<bool(size_t)> give_way = nullptr);
  void GiveWay();
  // Gives up what is kept. Of the producers under way, nothing more is kept.
  void GiveUp();
  bool is_keeping() const { return keeping_.what != Keeping::What::kNothing; }
  bool has_kept() const { return !kept_.empty(); }
  // Whether producers must wait.
  bool is_full() const { return keeping_.blocks && has_kept() && kept_bytes_ >= Room(); }

  // For a reader that began to wait at `since`.
  Owed OwedSince(Instant since);
  // A reader that began to wait after this has missed no producer's start, and no Gap.
  Instant latest_start() const;

  Summary Summarise();
  // Forgets all that has passed.
  void Clear();

 private:
  struct Start {
    uint64_t epoch = 0;
    Instant began;
    uint64_t events = 0;
    uint64_t kept = 0;
    bool is_kept = false;  // From its first event on.
  };

  size_t Room() const { return std::min(keeping_.bytes, account_.allowance(keeping_.blocks)); }
  void SwitchTo(uint64_t epoch);
  void Count();
  void ForgetOldest();
  void HoldShareOf(const Record& record);
  void KeepEvent(Offer& event);
  void KeepOnlyStarts();
  void Append(Item item, size_t bytes);
  void UpdateCurrent();

  // The producer of the last event. Each event touches only these.
  uint64_t epoch_ = 0;
  uint64_t uncounted_ = 0;
  bool keeps_current_ = false;
  Progress unseen_;            // The greatest time and step of the events that are not kept.
  std::vector<Start> starts_;  // In the order in which they began.
  Keeping keeping_;

  const TimeSource& clock_;
  size_t current_ = 0;
  absl::flat_hash_map<uint64_t, size_t> by_epoch_;
  // The latest loss that cannot be counted: a Gap, a forgotten producer or kept events given up.
  Instant uncounted_loss_at_ = Instant::min();
  Instant gave_up_under_way_at_ = Instant::min();

  bool has_given_up_ = false;
  QueueMemory::Account account_;
  std::vector<Entry> kept_;
  size_t kept_bytes_ = 0;
  std::vector<QueueMemory::Share> shares_;
  size_t shared_bytes_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_START_LOG_H_
