#ifndef DQUOB_QUERY_JOIN_WINDOW_H_
#define DQUOB_QUERY_JOIN_WINDOW_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/node_hash_map.h"
#include "base/clock.h"
#include "dquob/item.h"
#include "query/join/plan.h"
#include "query/join/pool.h"
#include "query/join/row.h"
#include "query/state/window_gauge.h"

namespace dquob::join {

// One input of a running join: its rows in order of arrival, its progress and its figures. It
// outlives the entries that use its rows, and passes to the join that inherits them.
class Window {
 public:
  explicit Window(std::shared_ptr<WindowGauge> gauge) : gauge_(std::move(gauge)) {}

  WindowGauge& gauge() const { return *gauge_; }
  bool enforced() const { return gauge_->info().enforced; }
  // Reports to `gauge` from now on.
  void MoveTo(std::shared_ptr<WindowGauge> gauge);

  // A row for `event`, with one reference.
  Row& Admit(Event&& event);
  // Keeps a row that entries have come to use. Its bytes may move.
  void Hold(Row& row);
  void Release(Row& row) {
    if (--row.references == 0) Destroy(row);
  }

  void Trim() { pool_.Trim(); }

  // Each is null if there is none.
  Row* oldest() const { return oldest_; }
  Row* last() const { return last_; }
  uint64_t held() const { return held_; }
  uint64_t admitted() const { return admitted_; }
  // The greatest time and step of its events.
  Progress newest() const { return newest_; }

  // The timestamp of the row that was evicted last, if any has been.
  std::optional<int64_t> evicted_time_ns() const { return evicted_time_ns_; }
  void NoteEviction(const Row& row) { evicted_time_ns_ = row.event.envelope.time_ns; }

  // Its oldest rows may be spared from counting towards its size.
  uint64_t spared() const { return spared_; }
  Row* oldest_unspared() const { return last_spared_ != nullptr ? last_spared_->newer : oldest_; }
  void SpareOne();

  // The row that stands for `key` in a [LATEST] window, or null.
  Row* Standing(std::string_view key) const;
  // No row stands for `key` yet.
  void Stand(std::string_view key, Row& row);
  void StandDown(Row& row);

  // What its rows cost, and the entries and keys that are charged to it.
  uint64_t bytes() const { return bytes_; }
  void Charge(uint64_t bytes) { bytes_ += bytes; }
  void Refund(uint64_t bytes) { bytes_ -= bytes; }

  Progress progress() const { return progress_; }
  bool ended() const { return ended_; }
  Wide Reached(Clock clock) const {
    if (ended_) return kEnded;
    return clock.step ? progress_.step : progress_.time_ns;
  }
  // A guess at how far the channel's progress is ahead of what it has reported, which it does only
  // now and then. No answer may depend on it.
  Wide Unreported(Clock clock) const;
  void Advance(Progress progress);
  void End();
  // Changes with each event, and each advance.
  uint64_t activity() const { return admitted_ + advances_; }
  // The last time at which its producers are known to have had nothing to send.
  std::optional<Instant> idle_at() const { return idle_at_; }
  void HeardIdle(Instant when) { idle_at_ = std::max(when, idle_at_.value_or(when)); }

  // Brings the gauge's `held` and `bytes` up to date.
  void Publish() {
    gauge_->cells().held.Set(held_);
    gauge_->cells().bytes.Set(bytes_);
  }

 private:
  uint64_t CostOf(const Row& row) const;
  void Destroy(Row& row);

  std::shared_ptr<WindowGauge> gauge_;
  Pool pool_{sizeof(Row)};
  Row* oldest_ = nullptr;
  Row* last_ = nullptr;
  Row* last_spared_ = nullptr;
  absl::node_hash_map<std::string, Row*> standing_;
  uint64_t held_ = 0;
  uint64_t bytes_ = 0;
  uint64_t admitted_ = 0;
  uint64_t advances_ = 0;
  uint64_t spared_ = 0;
  std::optional<int64_t> evicted_time_ns_;
  std::optional<Instant> idle_at_;
  Progress newest_;
  Progress progress_;
  // As of the last report of progress.
  Progress newest_then_;
  uint64_t admitted_then_ = 0;
  bool ended_ = false;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_WINDOW_H_
