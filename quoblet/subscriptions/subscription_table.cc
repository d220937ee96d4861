#include "quoblet/subscriptions/subscription_table.h"

#include <algorithm>
#include <utility>

namespace dquob {

SubscriptionTable::SubscriptionTable(Engine& engine, Waits& waits, Directory& directory,
                                     const RuleCompiler& compiler)
    : engine_(engine), waits_(waits), compiler_(compiler) {
  directory.OnChange([this](const Directory::Change& change) { ReviewSoon(change); });
}

void SubscriptionTable::Add(uint64_t id, QueryRequest request, SubscriptionPart::Reader reader) {
  parts_[id] = std::make_unique<SubscriptionPart>(engine_, compiler_, shared_queries_,
                                                  std::move(request), std::move(reader));
  for (const std::string& name : parts_[id]->source_names())
    by_channel_[LowerCase(name)].insert(id);
  shared_fetches_ += parts_[id]->reader().behind ? 1 : 0;
}

void SubscriptionTable::Clear() {
  by_channel_.clear();
  shared_fetches_ = 0;
  parts_.clear();
}

bool SubscriptionTable::Erase(uint64_t id) {
  // Out of the table first, since its destructor may come back to it.
  const Parts::node_type part = parts_.extract(id);
  if (!part) return false;
  for (const std::string& name : part.mapped()->source_names()) {
    const std::string lower = LowerCase(name);
    by_channel_[lower].erase(id);
    if (by_channel_[lower].empty()) by_channel_.erase(lower);
  }
  shared_fetches_ -= part.mapped()->reader().behind ? 1 : 0;
  Changed();
  return true;
}

SubscriptionPart* SubscriptionTable::Find(uint64_t id) const {
  const auto found = parts_.find(id);
  return found != parts_.end() ? found->second.get() : nullptr;
}

std::vector<SubscriptionPart*> SubscriptionTable::FindAll(const std::vector<uint64_t>& ids) const {
  std::vector<SubscriptionPart*> parts;
  for (const uint64_t id : ids) {
    if (parts.emplace_back(Find(id)) == nullptr) return {};
  }
  return parts;
}

void SubscriptionTable::Start(const std::vector<uint64_t>& ids, Instant deadline,
                              const Done<>& done) {
  Attempt(ids, /*may_ship=*/true, deadline, [this, ids, done](const absl::Status& status) {
    for (const uint64_t id : status.ok() ? std::vector<uint64_t>() : ids) Erase(id);
    done(status);
  });
}

void SubscriptionTable::Attempt(const std::vector<uint64_t>& ids, bool may_ship, Instant deadline,
                                const Done<>& done) {
  StreamBatch batch;
  for (SubscriptionPart* part : FindAll(ids)) {
    std::vector<SubscriptionPart*> earlier;
    for (const uint64_t id : part->request().succeeds) earlier.push_back(Find(id));
    const absl::Status status = part->Install(may_ship, earlier, batch);
    if (status.ok()) continue;
    // The streams that the other parts have begun are still asked for, since a relay's other
    // readers may share them.
    return std::move(batch).Send(deadline, [done, status](const absl::Status&) { done(status); });
  }
  std::move(batch).Send(deadline,
                        [this, ids, may_ship, deadline, done](const absl::Status& status) {
                          const std::vector<SubscriptionPart*> parts = FindAll(ids);
                          if (parts.empty()) return done(absl::CancelledError("unsubscribed"));
                          // The other node lacks a function or action, which this one may have.
                          if (absl::IsUnimplemented(status) && may_ship)
                            return Attempt(ids, false, deadline, done);
                          if (status.ok())
                            std::ranges::for_each(parts, &SubscriptionPart::OnAccepted);
                          Changed();
                          done(status);
                        });
}

void SubscriptionTable::Changed() {
  waits_.Changed();
  for (const std::function<void()>& listener : listeners_) listener();
}

void SubscriptionTable::ReviewSoon(const Directory::Change& change) {
  if (parts_.empty()) return;
  unreviewed_.Add(change);
  if (!std::exchange(review_is_posted_, true)) engine_.env.loop().Post([this] { Review(); });
}

void SubscriptionTable::Review() {
  review_is_posted_ = false;
  const Directory::Change change = std::exchange(unreviewed_, {});
  if (engine_.settings.is_stopping) return;
  std::set<uint64_t> due;
  for (const std::string& name : change.names) {
    const auto ids = by_channel_.find(name);
    if (ids != by_channel_.end()) due.insert(ids->second.begin(), ids->second.end());
  }
  if (change.is_total) {
    for (const auto& [id, part] : parts_) due.insert(id);
  }
  // Only a node with a network can have two runs of a channel at once. Without one, only a follower
  // has anything to learn.
  for (const uint64_t id : due) {
    SubscriptionPart* const part = Find(id);
    if (part != nullptr && (engine_.settings.is_networked || part->request().follows))
      part->Review();
  }
}

}  // namespace dquob
