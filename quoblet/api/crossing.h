#ifndef DQUOB_QUOBLET_API_CROSSING_H_
#define DQUOB_QUOBLET_API_CROSSING_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "base/clock.h"
#include "base/sync.h"
#include "channels/seam.h"
#include "quoblet/api/installed.h"

namespace dquob {

// Where the loop and a subscriber's thread agree whether a move is made. It is made if the reader,
// at the seam in its old stream, takes the new one before the loop has closed the crossing.
// Thread-safe.
class Crossing {
 public:
  // For the loop.
  //
  // `on_settled` is called, with a lock held, once the reader has crossed or given up.
  void Open(Seam seam, std::function<void()> on_settled);
  // `next` stands just after the seam.
  void Offer(Installed next);
  // Gives whether the reader has crossed. If it has not, it never will.
  bool Close();

  // For the reader, at `seam` in the stream that it is reading.
  //
  // False if the outcome is still open at the deadline. Otherwise `next` is the stream to go on
  // with, or is left empty if the reader is to stay.
  bool Await(Seam seam, const TimeSource& clock, Instant deadline, std::optional<Installed>& next);
  void GiveUp(Seam seam);

  // For any thread. No move is made from now on.
  void Cancel();

 private:
  enum class State : uint8_t { kClosed, kOpen, kCrossed };

  void Settle(State state) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  CondVar changed_;
  State state_ ABSL_GUARDED_BY(mutex_) = State::kClosed;
  Seam seam_ ABSL_GUARDED_BY(mutex_);
  std::optional<Installed> offered_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> on_settled_ ABSL_GUARDED_BY(mutex_);
  bool is_cancelled_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_CROSSING_H_
