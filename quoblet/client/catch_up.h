#ifndef DQUOB_QUOBLET_CLIENT_CATCH_UP_H_
#define DQUOB_QUOBLET_CLIENT_CATCH_UP_H_

#include <functional>
#include <memory>
#include <vector>

#include "channels/queue.h"
#include "quoblet/client/remote_stream.h"

namespace dquob {

// What a channel's origin gives a new reader first, fetched for the readers that join a copy in
// mid-course. The copy cannot work that out, since it lacks the events that nobody here wanted. It
// is an ordinary subscription, which the copy's next stream replaces as soon as it has begun. For
// the loop's thread only.
class CatchUp {
 public:
  explicit CatchUp(std::shared_ptr<RemoteStream> stream) : stream_(std::move(stream)) {}

  // The first call starts reading. True once all has come; `on_complete` is called then.
  bool Read(const FeedSpec& spec, size_t queue_bytes, const TimeSource& clock,
            std::function<void()> on_complete);

  // The rest is for afterwards. Its events and Gaps, in order.
  std::vector<Item> TakeItems();
  // Makes `copy` retain what the origin did.
  void PassRetainedTo(Channel& copy) { copy.TakeRetained(*holder_, has_gaps_); }

 private:
  const std::shared_ptr<RemoteStream> stream_;
  std::shared_ptr<Channel> holder_;
  std::shared_ptr<Queue> items_;
  bool has_gaps_ = false;
  bool is_complete_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_CATCH_UP_H_
