#ifndef DQUOB_CHANNELS_TAP_SET_H_
#define DQUOB_CHANNELS_TAP_SET_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/functional/function_ref.h"
#include "channels/channel.h"
#include "channels/index/outline_index.h"
#include "channels/tap.h"

namespace dquob {

// The taps that one thread at a time serves: it tests each event, hands it over, and counts.
//
// Nothing here takes time in proportion to the number of taps, but handing a mark to them all, and
// running the predicates that their outlines cannot rule out.
class TapSet {
 public:
  using Costs = std::map<uint64_t, double>;  // Nanoseconds, by serial.

  explicit TapSet(bool is_deferred = false) : is_deferred_(is_deferred) {}

  void Add(const std::shared_ptr<Tap>& tap, TapMode mode);
  // Leaves its counts in the tap, for the next set that it joins.
  std::shared_ptr<Tap> Remove(Tap& tap);
  // For a tap that has been removed, and whose sink no other tap carries on.
  void Seal(Tap& tap);
  void SetMode(Tap& tap, TapMode mode);

  // Starts to fetch what the next event will touch, if the calling thread has been busy with other
  // channels. Each of those objects is found through the last, so their misses would not overlap.
  void Warm() const {
    static thread_local std::array<const TapSet*, 2> latest{};
    if (latest[0] == this || latest[1] == this) return;
    latest = {this, latest[0]};
    Prefetch();
  }

  // Finds the taps that accept the event, and says whether there are any. It allocates nothing.
  bool Match(const Offer& event);
  // These six are about the taps that were last matched.
  size_t matched_count() const { return matched_.size(); }
  size_t SpareOfMatched() const;
  bool MatchedHaveRoom(size_t bytes) const;
  void Deliver(Offer& event);
  // Also adds what each tap took, with its predicate, to `costs`, and gives the sum.
  double DeliverAndCost(Offer& event, absl::FunctionRef<Instant()> clock, Costs& costs);
  // As MatchedHaveRoom, and remembers those that have none.
  bool NoteFull(size_t bytes);

  // How many of the next events can skip Match, because one tap takes them all and none is timed.
  size_t untested_events() const;
  // Matches and delivers at most that many, which add up to `traffic`.
  void DeliverUntested(EventRun run, Traffic traffic);

  // Whether a tap could accept the event, whatever its vectors were. If none could, it is counted.
  bool CouldWant(const Offer& event);

  // The sink of one that was last matched and has refused room; null if there is none.
  const Sink* FindFull() const;

  // Progress goes to the taps that want it, and other marks to all. False if one is now full.
  bool PutMark(const Item& mark);
  // Whether the taps that were found full have room now.
  bool FullHaveRoom(size_t bytes);
  // Whether one of those that is still full accepts the event.
  bool FullWant(const Offer& event) const;
  // Counts events that were dropped before they came to any of the taps.
  void CountLost(uint64_t events);

  // Null if it is not here.
  Tap* Find(uint64_t serial) const;
  // The serials of at most that many.
  std::vector<uint64_t> NewestDeferrable(size_t most) const;
  void StopTiming() { is_timed_ = false; }

  size_t size() const { return members_.size(); }
  size_t follower_count() const { return followers_.size(); }
  std::vector<std::shared_ptr<Tap>> Followers() const;
  bool reads_time() const { return time_readers_ > 0; }
  // What Match and Deliver have lately taken for an event.
  double mean_ns() const { return match_ns_ + deliver_ns_; }
  // Of its queue, it gives only what CountLost has counted.
  TapStats StatsOf(const Tap& tap) const;
  void AddTotals(ChannelTotals& totals) const;
  // Gives the sinks of a few taps whose serials come after `after`, and moves that on.
  void SomeSinks(uint64_t& after, std::vector<std::shared_ptr<Sink>>& sinks) const;

 private:
  struct Test;

  struct Member {
    std::shared_ptr<Tap> tap;
    Sink* sink = nullptr;
    uint64_t serial = 0;
    Traffic passed;
    Test* test = nullptr;  // Null while it is muted.
    // What it was offered follows from these, so a rejection updates nothing here.
    Traffic in_before;
    uint64_t runs_before = 0;
  };
  using Members = absl::btree_map<uint64_t, Member*>;  // By serial.

  // The taps whose predicates are the same. The leader's is run for all.
  struct Test : OutlineIndex::Entry {
    bool Accepts(const Offer& event) const {
      return predicate == nullptr || predicate->Accepts(event.bytes().data(), event.envelope);
    }

    Predicate* predicate = nullptr;
    Tuner* tuner = nullptr;
    uint64_t runs = 0;
    double mean_ns = 0;
    Members members;
    std::vector<Member*> in_order;  // The same, or empty if they have changed since the last event.
    TapGroup group;
    Member* leader = nullptr;
    uint64_t last_sampled = 0;  // The serial of one of the others.
  };

  void Prefetch() const;
  void NoteTrail();
  void Listen(Member& member);
  void Mute(Member& member);
  static void Lead(Test& test, Member& member);
  static void Tune(Test& test, const Offer& event);
  const std::vector<OutlineIndex::Entry*>& Candidates(const Offer& event);
  void DeliverAndTime(Offer& event);
  void Hand(Offer& event);
  static void Put(Offer& event, Member& member);
  void CountOut(size_t bytes);

  // What an event touches for the first tap. These are only hints, and may dangle.
  struct Trail {
    const void* candidates = nullptr;
    const void* test = nullptr;
    const void* tuner = nullptr;
    const void* predicate = nullptr;
    const void* matched = nullptr;
    const void* member = nullptr;
    const void* sink = nullptr;
  };

  Trail trail_;
  const bool is_deferred_;
  std::map<uint64_t, Member> members_;
  Members deferrable_;
  Members followers_;
  Members full_;
  size_t time_readers_ = 0;

  std::map<uint64_t, Test> tests_;                      // By id.
  absl::btree_map<std::string_view, Test*> shareable_;  // By signature.
  Test* takes_all_ = nullptr;                           // Of the taps that have no predicate.
  OutlineIndex index_;
  std::vector<OutlineIndex::Entry*> few_;  // Every test, while they are too few to look up.
  bool looks_up_ = false;
  std::vector<Member*> matched_;

  Traffic in_;
  Traffic out_;
  uint64_t wanted_ = 0;
  uint64_t lost_by_departed_ = 0;
  bool is_timed_ = true;
  double match_ns_ = 0;
  double deliver_ns_ = 0;
  double total_match_ns_ = 0;  // Up to the last sample.
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_TAP_SET_H_
