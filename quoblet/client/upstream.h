#ifndef DQUOB_QUOBLET_CLIENT_UPSTREAM_H_
#define DQUOB_QUOBLET_CLIENT_UPSTREAM_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "channels/session/connection.h"
#include "quoblet/catalog/directory.h"

namespace dquob {

class Core;

// A node that this one has connected to, and the channels that it offers. For the loop's thread.
class Upstream : public std::enable_shared_from_this<Upstream> {
 public:
  static absl::StatusOr<std::shared_ptr<Upstream>> Open(Core& core, const std::string& endpoint);
  explicit Upstream(Core& core) : core_(core) {}

  Connection& connection() const { return *connection_; }
  bool ready() const { return connection_->ready(); }
  // Why it is not ready.
  absl::Status Unreachable() const;
  const Catalog& catalog() const { return catalog_; }

  void WhenReady(Instant deadline, const Done<>& done);
  // Waits until it is ready, and then for the reply.
  void Call(wire::RequestT request, Instant deadline, const Connection::ReplyHandler& handler);

  // Tells the node, for as long as the result lives, that somebody here waits for those of
  // `channels` that it has yet to offer. It then keeps their first events for us.
  std::shared_ptr<void> Expect(std::vector<std::string> channels);

  // The one copy of a channel that all the rules and subscribers of a relay read.
  absl::StatusOr<std::shared_ptr<Feed>> SharedCopy(const std::shared_ptr<const FeedSpec>& spec);
  void AppendSharedCopies(std::vector<std::shared_ptr<Feed>>& feeds) const;

 private:
  void OnCatalog(const wire::CatalogT& changes);
  void OnLost();
  void TellWhatIsAwaited();

  Core& core_;
  std::shared_ptr<Connection> connection_;
  Catalog catalog_;
  absl::Status reported_refusal_;
  std::map<std::string, size_t> expected_;  // With the number who wait.
  std::vector<std::string> told_;           // In order.
  std::map<std::string, std::weak_ptr<Feed>> shared_copies_;
};

// A node that was found in time gets a fair while to answer, however little of `deadline` is left.
Instant ReplyDeadline(Instant deadline);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_UPSTREAM_H_
