#ifndef DQUOB_QUOBLET_API_RESULT_STREAM_H_
#define DQUOB_QUOBLET_API_RESULT_STREAM_H_

#include <deque>
#include <memory>
#include <optional>

#include "quoblet/api/subscriber.h"

namespace dquob {

// The items of a subscription to live channels, through each installation of its query.
//
// With `rejoin` or `follow`, an End that is a loss gives way to a Gap, and then to the items of a
// new installation. With `follow`, so does a clean End, with no Gap. Every record has the first
// installation's type.
//
// When the query is moved, the items of the new installation follow on at a seam, with no sign.
class ResultStream final : public ItemSource {
 public:
  ResultStream(NodeRoot& node, std::shared_ptr<Subscriber> subscriber,
               const SubscribeOptions& options, Installed first);

  absl::StatusOr<Item> Next(absl::Duration timeout) override {
    if (is_interrupted_) [[unlikely]] {
      return NextAfterInterruption(timeout);
    }
    absl::StatusOr<Item> item = items_->Next(timeout);
    if (item.ok() && (item->event() == nullptr || needs_a_look_)) Review(item, timeout);
    return item;
  }
  void Cancel() override;
  // As Subscription::placement. For any thread.
  const PlacementChoice& placement() const;

 private:
  struct Handover;

  void Review(absl::StatusOr<Item>& item, absl::Duration timeout);
  // False if the item is not for the user.
  bool Admit(Item& item);
  void MakeAsPromised(Item& item) const;
  // The item to give in place of `end`, if any.
  std::optional<Item> OnEnd(const End& end);
  void Reopen(Subscriber::Occasion occasion, Instant deadline);
  absl::StatusOr<Item> NextAfterInterruption(absl::Duration timeout);
  absl::StatusOr<Item> NextBy(Instant deadline);
  // Not OK if there is no new installation, or none yet.
  absl::Status AwaitReopening(Instant deadline);
  // False if it is not yet known which stream goes on from the seam.
  bool AwaitCrossing(Instant deadline);
  // False if `progress` says nothing that an earlier stream has not.
  bool Advances(Progress& progress);
  void TakeUp(Installed installed, bool is_move);

  NodeRoot& node_;
  const TimeSource& clock_;
  const std::shared_ptr<Subscriber> subscriber_;
  const Schema schema_;
  const bool follows_;
  const absl::Duration patience_;  // After a loss.

  // Only the subscriber's thread changes the two pointers, so it reads them without the lock.
  mutable Mutex mutex_;
  std::unique_ptr<ItemSource> items_;
  std::shared_ptr<Handover> handover_;  // Between two installations.
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  // The last is the present one. Callers may hold references to the others.
  std::deque<PlacementChoice> placements_ ABSL_GUARDED_BY(mutex_);

  struct AtSeam {
    Seam seam;
    Instant gives_up_at;
  };
  std::optional<AtSeam> at_seam_;
  Progress progress_;       // The last that was given.
  bool has_moved_ = false;  // Since the query last started afresh.

  bool is_interrupted_ = false;         // There is a handover or a seam, or marks to give first.
  bool needs_a_look_ = false;           // At each event.
  bool may_be_wider_ = false;           // Its records may have another type than `schema_`.
  std::deque<Item> marks_;              // They come before `items_`.
  std::optional<Instant> returned_at_;  // After a loss, until an event comes.
  Instant gives_up_at_;
  absl::Status cause_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_RESULT_STREAM_H_
