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
  void TakeUp(Installed installed);

  NodeRoot& node_;
  const TimeSource& clock_;
  const std::shared_ptr<Subscriber> subscriber_;
  const Schema schema_;
  const bool follows_;
  const absl::Duration patience_;  // After a loss.

  // Only the subscriber's thread changes the two pointers, so it reads them without the lock.
  Mutex mutex_;
  std::unique_ptr<ItemSource> items_;
  std::shared_ptr<Handover> handover_;  // Between two installations.
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;

  bool is_interrupted_ = false;  // There is a handover, or Gaps to give first.
  bool needs_a_look_ = false;    // At each event.
  bool may_be_wider_ = false;    // Its records may have another type than `schema_`.
  std::deque<Gap> missed_;
  std::optional<Instant> returned_at_;  // After a loss, until an event comes.
  Instant gives_up_at_;
  absl::Status cause_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_RESULT_STREAM_H_
