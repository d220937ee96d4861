#ifndef DQUOB_QUOBLET_CLIENT_UPSTREAM_POOL_H_
#define DQUOB_QUOBLET_CLIENT_UPSTREAM_POOL_H_

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "quoblet/client/upstream.h"

namespace dquob {

// A node's connections to others. One serves everybody who needs that endpoint, and closes when
// nobody has for a while. For the loop's thread only, and it must last until the loop stops.
class UpstreamPool {
 public:
  UpstreamPool(Network& network, NodeSettings& settings, Waits& waits, Directory& directory)
      : network_(network), settings_(settings), waits_(waits), directory_(directory) {}

  absl::StatusOr<std::shared_ptr<Upstream>> Connect(const std::string& endpoint);

  size_t size() const { return upstreams_.size(); }
  // Says goodbye on each, and calls `on_left` for each that has answered or cannot.
  void Leave(const std::function<void()>& on_left);
  void Close();

 private:
  void SweepLater();

  Network& network_;
  NodeSettings& settings_;
  Waits& waits_;
  Directory& directory_;
  std::map<std::string, std::shared_ptr<Upstream>> upstreams_;
  bool sweep_is_set_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_UPSTREAM_POOL_H_
