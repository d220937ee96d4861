#ifndef DQUOB_QUOBLET_CATALOG_CONFLUENCE_H_
#define DQUOB_QUOBLET_CATALOG_CONFLUENCE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/env.h"
#include "channels/channel.h"
#include "quoblet/catalog/least_progress.h"

namespace dquob {

// Pours several streams into one channel. Each keeps its order, progress is the least of theirs,
// and the channel ends when all have. The loss of one is a Gap while others go on. For the loop's
// thread only, so the streams must be fed there.
class Confluence : public std::enable_shared_from_this<Confluence> {
 public:
  // With `blocks`, the streams wait while the channel has no room.
  Confluence(Env& env, std::shared_ptr<Channel> channel, bool blocks)
      : loop_(env.loop()), channel_(std::move(channel)), blocks_(blocks) {}

  // Says whether an event is to be passed on.
  using Gate = std::function<bool(const Envelope&)>;

  // A sink for one more stream. Make all the first ones before any is attached.
  std::shared_ptr<Sink> NewBranch(std::string origin, Gate gate = nullptr);
  // Calls `notify` when every branch has been sealed.
  void OnAllSealed(std::function<void()> notify) { on_all_sealed_ = std::move(notify); }

  const std::shared_ptr<Channel>& channel() const { return channel_; }
  // Whether a stream has given an event or a Gap, and whether one was joined in mid-course.
  bool has_items() const { return has_items_; }
  bool joined_late() const { return joined_late_; }

 private:
  class Branch;

  // Each gives what Channel::Forward does.
  bool OnMark(uint64_t branch, const std::string& origin, const Item& mark);
  bool OnEnd(uint64_t branch, const std::string& origin, const End& end);
  void OnSealed();
  void PassProgressOn();

  Loop& loop_;
  const std::shared_ptr<Channel> channel_;
  const bool blocks_;
  LeastProgress flowing_;  // The branches that have not ended.
  uint64_t last_branch_ = 0;
  size_t unsealed_ = 0;
  std::function<void()> on_all_sealed_;
  bool has_items_ = false;
  bool joined_late_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_CONFLUENCE_H_
