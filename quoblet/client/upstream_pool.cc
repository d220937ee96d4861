#include "quoblet/client/upstream_pool.h"

#include <utility>

#include "base/status.h"

namespace dquob {
namespace {

constexpr Nanos kIdleConnectionLife = std::chrono::seconds(5);

}  // namespace

absl::StatusOr<std::shared_ptr<Upstream>> UpstreamPool::Connect(const std::string& endpoint) {
  auto known = upstreams_.find(endpoint);
  if (known == upstreams_.end()) {
    DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Upstream> upstream,
                           Upstream::Open(network_, settings_, waits_, directory_, endpoint));
    known = upstreams_.emplace(endpoint, std::move(upstream)).first;
  }
  settings_.is_networked = true;
  SweepLater();
  std::shared_ptr<Upstream> upstream = known->second;
  upstream->connection().Refresh();
  return upstream;
}

void UpstreamPool::SweepLater() {
  if (upstreams_.empty() || std::exchange(sweep_is_set_, true)) return;
  network_.loop.At(network_.Now() + kIdleConnectionLife, [this] {
    sweep_is_set_ = false;
    std::erase_if(upstreams_, [](const auto& entry) {
      if (entry.second.use_count() > 1) return false;
      entry.second->connection().Leave([] {});
      return true;
    });
    SweepLater();
  });
}

void UpstreamPool::Leave(const std::function<void()>& on_left) {
  for (const auto& [endpoint, upstream] : upstreams_) upstream->connection().Leave(on_left);
}

void UpstreamPool::Close() {
  for (const auto& [endpoint, upstream] : std::exchange(upstreams_, {})) {
    upstream->connection().Close(absl::CancelledError("the node has stopped"));
  }
}

}  // namespace dquob
