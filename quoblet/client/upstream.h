#ifndef DQUOB_QUOBLET_CLIENT_UPSTREAM_H_
#define DQUOB_QUOBLET_CLIENT_UPSTREAM_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "channels/session/connection.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/done.h"
#include "quoblet/catalog/settings.h"
#include "quoblet/catalog/supplier.h"
#include "quoblet/catalog/waits.h"
#include "quoblet/client/interest.h"

namespace dquob {

// A node that this one has connected to, and the channels that it offers. For the loop's thread.
class Upstream final : public Supplier, public std::enable_shared_from_this<Upstream> {
 public:
  static absl::StatusOr<std::shared_ptr<Upstream>> Open(Network& network,
                                                        const NodeSettings& settings, Waits& waits,
                                                        Directory& directory,
                                                        const std::string& endpoint);
  // Every supplier is one.
  static std::shared_ptr<Upstream> Of(const std::shared_ptr<Supplier>& supplier) {
    return std::static_pointer_cast<Upstream>(supplier);
  }

  Upstream(Network& network, const NodeSettings& settings, Waits& waits, Directory& directory)
      : network_(network), settings_(settings), waits_(waits), directory_(directory) {}

  Network& network() const { return network_; }
  Connection& connection() const { return *connection_; }

  void WhenReady(Instant deadline, const Done<>& done);
  // Waits until it is ready, and then for the reply.
  void Call(wire::RequestT request, Instant deadline, const Connection::ReplyHandler& handler);
  // A node that was found in time gets a fair while to answer, however little of `deadline` is
  // left.
  Instant ReplyDeadline(Instant deadline) const;

  // When the node last said that the stream holds up other readers, for as long as the result
  // lives.
  std::shared_ptr<const Instant> FollowHoldUps(uint32_t stream);

  // As in wire::Catalog.
  uint32_t counting_hops() const { return counting_hops_; }
  void ReportReaders(ReaderIds readers) { interest_->ReportReaders(std::move(readers)); }

  bool ready() const override { return connection_->ready(); }
  bool refuses() const override { return !connection_->refusal().ok(); }
  absl::Status Unreachable() const override;
  std::shared_ptr<void> Watch() override { return connection_->Watch(); }
  void Confirm(std::function<void()> done) override;
  const Catalog& catalog() const override { return catalog_; }
  std::vector<Doubt> Doubts(Instant asked) const override;
  const Departures& departures() const override { return departures_; }
  AwaitSet& awaited() override { return interest_->awaited(); }
  absl::StatusOr<std::shared_ptr<Feed>> Copy(const std::shared_ptr<const FeedSpec>& spec,
                                             const CopyOptions& options) override;
  void AppendSharedCopies(std::vector<std::shared_ptr<Feed>>& feeds) const override;

 private:
  void OnCatalog(const wire::CatalogT& changes);
  void OnLost();
  void OnHoldingUp(uint32_t stream);
  void OnAbsent(Instant when);
  void TakeDoubts(const wire::CatalogT& changes);
  void Put(FeedSpec spec, Instant seen);
  Catalog::iterator Withdraw(Catalog::iterator entry);
  bool IsRelayed() const;

  Network& network_;
  const NodeSettings& settings_;
  Waits& waits_;
  Directory& directory_;
  std::shared_ptr<Connection> connection_;
  std::shared_ptr<Interest> interest_;
  absl::Status reported_refusal_;

  bool has_catalog_ = false;
  Catalog catalog_;
  std::map<uint64_t, Instant> first_seen_;  // By run.
  std::vector<Doubt> doubts_;
  // These two are for while it is not ready. An empty name stands for any.
  std::set<std::string> may_offer_ = {""};
  std::optional<Instant> absent_at_;
  uint32_t counting_hops_ = 0;
  Departures departures_;
  std::map<uint32_t, Instant> hold_ups_;
  std::map<Catalog::key_type, std::weak_ptr<Feed>> shared_copies_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_UPSTREAM_H_
