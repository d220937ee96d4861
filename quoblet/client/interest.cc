#include "quoblet/client/interest.h"

#include <utility>

#include "quoblet/protocol/messages.h"

namespace dquob {

Interest::Interest(std::shared_ptr<Connection> connection, uint64_t node_id)
    : connection_(std::move(connection)),
      node_id_(node_id),
      awaited_([this](const std::string& name) {
        changed_.insert(name);
        Send();
      }) {}

void Interest::ReportReaders(ReaderIds readers) {
  if (readers == readers_) return;
  readers_ = std::move(readers);
  readers_changed_ = true;
  Send();
}

void Interest::OnSessionLost() {
  changed_.clear();
  for (const auto& [name, counts] : awaited_.all()) changed_.insert(name);
  readers_.clear();
  readers_changed_ = false;
  Send();
}

std::unique_ptr<wire::AwaitedT> Interest::Describe(const std::string& name) const {
  // Of the awaits that differ only in their way here, the shortest way stands for all. Otherwise a
  // mesh of relays would pass on one for each path through it.
  std::map<Await, const Await*> shortest;
  for (const auto& [await, count] : awaited_.Of(name)) {
    const Await*& best = shortest[{await.has, await.urgency, await.everything}];
    if (best == nullptr || await.via.size() < best->via.size()) best = &await;
  }
  auto awaited = std::make_unique<wire::AwaitedT>();
  awaited->channel = name;
  for (const auto& [kind, await] : shortest) awaited->awaits.push_back(ToWire(*await, node_id_));
  return awaited;
}

void Interest::Send() {
  if (is_outstanding_ || (changed_.empty() && !readers_changed_)) return;
  wire::RequestT request;
  request.interest = std::make_unique<wire::InterestT>();
  for (const std::string& name : std::exchange(changed_, {})) {
    request.interest->awaited.push_back(Describe(name));
  }
  request.interest->has_readers = std::exchange(readers_changed_, false);
  for (const auto& [channel, ids] : request.interest->has_readers ? readers_ : ReaderIds()) {
    wire::ReadersT& readers =
        *request.interest->readers.emplace_back(std::make_unique<wire::ReadersT>());
    readers.channel = channel;
    readers.ids.assign(ids.begin(), ids.end());
  }
  is_outstanding_ = true;
  // If the node refuses, its channels keep nothing more for us, and the readers get a Gap.
  connection_->Call(std::move(request), kNever,
                    IfAlive(weak_from_this(), [](Interest& self, const auto& /*reply*/) {
                      self.is_outstanding_ = false;
                      self.Send();
                    }));
}

}  // namespace dquob
