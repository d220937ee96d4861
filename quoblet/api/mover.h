#ifndef DQUOB_QUOBLET_API_MOVER_H_
#define DQUOB_QUOBLET_API_MOVER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "quoblet/api/subscriber.h"
#include "quoblet/placement/move_lifecycle.h"
#include "quoblet/placement/move_policy.h"

namespace dquob {

// Reviews where one installation of a query runs, and moves it. For the loop's thread only.
//
// A move opens a second stream at the new place, and then has the channel's origin put a seam
// between two events. The loop reads the new stream up to the seam, and throws that much away. The
// subscriber reads the old one up to the seam, and crosses over. Only then is the old one closed.
class Subscriber::Mover : public std::enable_shared_from_this<Mover> {
 public:
  // `placed` is what was asked for, and `place` is what came of it.
  Mover(Subscriber& subscriber, const PlacedRequest& placed, Placement place);

  void Start() { Rest(); }
  // Begins a move that no review has advised.
  absl::Status MoveTo(PlacementChoice choice);
  // These two leave the subscriber with just one part, which is the one that its reader has. There
  // is no move between a Hold and its Release.
  void Stop() { On(Input::kStop); }
  void Hold();
  void Release();

 private:
  using Input = MoveLifecycle::Input;

  // `work`, but doing nothing once the present rest, review or move is over.
  template <typename Work>
  auto InThisTurn(Work work);
  // Something that any thread can call to have `method` run on the loop, if this turn is not over.
  std::function<void()> Posting(void (Mover::*method)());

  void On(Input input);
  void End() { On(Input::kOver); }
  std::optional<PlacedRequest> Redirected(PlacementChoice choice) const;
  void Rest();
  void OnTimer(Instant set_for);
  void Review();
  void OnReview(Instant began, PlacementReview review);
  void Open();
  void OnOpened(const absl::Status& status);
  void Seek();
  void SkipToSeam();
  void Offer();
  void Conclude();

  Subscriber& subscriber_;
  NodeRoot& node_;
  const uint64_t family_;
  bool needs_reviews_;
  Placement place_;
  MoveLifecycle lifecycle_;
  MovePolicy policy_;
  std::optional<Workload> load_;
  Instant tried_at_;
  Instant timer_at_ = kNever;  // Of the one timer that counts.

  // Of the move that is under way.
  struct Move {
    PlacedRequest placed;
    Seam seam;
    uint64_t part = 0;
    std::shared_ptr<Installed> installed;
    // Called when its queue has more, for as long as this lives.
    std::shared_ptr<std::function<void()>> on_item;
  };
  Move move_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_MOVER_H_
