#include "quoblet/catalog/awaited_channels.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"

namespace dquob {

void AwaitedChannels::Set(const Client* peer, const std::vector<std::string>& names) {
  names_.erase(peer);
  for (const std::string& name : names) names_[peer].insert(absl::AsciiStrToLower(name));
  waits_.Changed();
}

bool AwaitedChannels::Has(std::string_view name) const {
  const std::string lower = absl::AsciiStrToLower(ToAbsl(name));
  return std::ranges::any_of(names_, [&](const auto& peer) { return peer.second.contains(lower); });
}

void AwaitedChannels::WhenServed(std::string name, std::function<void()> done) {
  constexpr Nanos kLongestHold = std::chrono::seconds(3);
  waits_.Until([this, name = std::move(name)] { return !Has(name); }, Now() + kLongestHold,
               [done = std::move(done)](bool /*held*/) { done(); });
}

}  // namespace dquob
