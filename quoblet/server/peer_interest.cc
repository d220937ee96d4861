#include "quoblet/server/peer_interest.h"

#include <algorithm>
#include <utility>

#include "quoblet/protocol/messages.h"

namespace dquob {
namespace {

// An await counts as one, and once more for each this many ids that it holds.
constexpr size_t kIdsToAnAwait = 64;

size_t WeightOf(const wire::AwaitedT& awaited) {
  size_t weight = 0;
  for (const auto& await : awaited.awaits)
    weight += 1 + (await->has.size() + await->via.size()) / kIdsToAnAwait;
  return weight;
}

}  // namespace

bool PeerInterest::Update(const wire::InterestT& interest, size_t most) {
  std::map<std::string, const wire::AwaitedT*> changes;
  for (const auto& awaited : interest.awaited) {
    // The old awaits go even if the new are refused, or a producer would wait for them.
    if (const auto old = awaited_.extract(awaited->channel)) awaited_weight_ -= old.mapped().weight;
    // No channel can have such a name.
    if (CheckChannelName(awaited->channel).ok()) changes[awaited->channel] = awaited.get();
  }
  size_t weight = awaited_weight_;
  for (const auto& [name, awaited] : changes) {
    // Each change to a name's awaits takes a pass over all of them.
    constexpr size_t kMostAwaitsOfAName = 4096;
    if (awaited->awaits.size() > kMostAwaitsOfAName) return false;
    weight += WeightOf(*awaited);
  }
  size_t ids = 0;
  for (const auto& readers : interest.readers) ids += std::max<size_t>(readers->ids.size(), 1);
  if (weight > most || ids > most) return false;

  awaited_weight_ = weight;
  for (const auto& [name, change] : changes) {
    Awaited& awaited = awaited_[name];
    awaited.awaits.clear();
    for (const auto& await : change->awaits) {
      // Otherwise it has come back round a ring of relays.
      if (std::ranges::count(await->via, node_id_) == 0) awaited.awaits.push_back(FromWire(*await));
    }
    awaited.weight = WeightOf(*change);
    Register(name, awaited);
    if (awaited.weight == 0) awaited_.erase(name);
  }
  if (interest.has_readers) readers_.clear();
  for (const auto& readers : interest.readers) {
    if (interest.has_readers && CheckChannelName(readers->channel).ok()) {
      readers_[readers->channel].insert(readers->ids.begin(), readers->ids.end());
    }
  }
  return true;
}

void PeerInterest::Register(const std::string& name, Awaited& awaited) {
  if (!may_->May(Role::kSubscribe, name)) return awaited.tickets.clear();
  std::vector<std::shared_ptr<void>> tickets;
  tickets.reserve(awaited.awaits.size());
  for (Await await : awaited.awaits) {
    if (is_silent_) await.urgency = Await::Urgency::kPassive;
    tickets.push_back(barrier_.Add(name, await));
  }
  awaited.tickets = std::move(tickets);
}

void PeerInterest::SetSilent(bool is_silent) {
  if (std::exchange(is_silent_, is_silent) == is_silent) return;
  for (auto& [name, awaited] : awaited_) Register(name, awaited);
}

void PeerInterest::SetPermissions(std::shared_ptr<const Permissions> may) {
  may_ = std::move(may);
  for (auto& [name, awaited] : awaited_) Register(name, awaited);
}

const std::set<uint64_t>* PeerInterest::ReadersOf(const std::string& channel) const {
  const auto found = readers_.find(channel);
  return found != readers_.end() ? &found->second : nullptr;
}

}  // namespace dquob
