#include "quoblet/subscriptions/subscription_table.h"

#include <algorithm>
#include <utility>

namespace dquob {

SubscriptionTable::SubscriptionTable(Engine& engine, Waits& waits, Directory& directory,
                                     const RuleCompiler& compiler)
    : engine_(engine), waits_(waits), compiler_(compiler) {
  directory.OnChange([this] { ReviewSoon(); });
}

void SubscriptionTable::Add(uint64_t id, QueryRequest request, SubscriptionPart::Reader reader) {
  parts_[id] = std::make_unique<SubscriptionPart>(engine_, compiler_, shared_queries_,
                                                  std::move(request), std::move(reader));
}

bool SubscriptionTable::Erase(uint64_t id) {
  // Out of the table first, since its destructor may come back to it.
  const Parts::node_type part = parts_.extract(id);
  if (part) Changed();
  return !part.empty();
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
  if (on_change_) on_change_();
}

// Only a node with a network can have two runs of a channel at once. Without one, only a follower
// has anything to learn.
void SubscriptionTable::ReviewSoon() {
  if (parts_.empty() || std::exchange(review_is_posted_, true)) return;
  engine_.env.loop().Post([this] {
    review_is_posted_ = false;
    if (engine_.settings.is_stopping) return;
    for (const auto& [id, part] : parts_) {
      if (engine_.settings.is_networked || part->request().follows) part->Review();
    }
  });
}

}  // namespace dquob
