#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_TABLE_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_TABLE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "quoblet/catalog/waits.h"
#include "quoblet/subscriptions/subscription_part.h"

namespace dquob {

// Every subscription that runs on this node, in whole or part, by id. For the loop's thread only,
// and it must last until the loop stops.
class SubscriptionTable {
 public:
  using Parts = std::map<uint64_t, std::unique_ptr<SubscriptionPart>>;

  SubscriptionTable(Engine& engine, Waits& waits, Directory& directory,
                    const RuleCompiler& compiler);

  uint64_t NewId() { return ++last_id_; }
  void Add(uint64_t id, QueryRequest request, SubscriptionPart::Reader reader);
  // Puts the parts with these ids in place, on other nodes too. If any fails, all are erased.
  void Start(const std::vector<uint64_t>& ids, Instant deadline, const Done<>& done);
  // Unsubscribes. False if there is no such part.
  bool Erase(uint64_t id);
  void Clear();

  // Null if there is none.
  SubscriptionPart* Find(uint64_t id) const;
  const Parts& parts() const { return parts_; }
  // Whether any part may stand for several subscribers.
  bool serves_a_relay() const { return shared_fetches_ > 0; }

  // `listener` is called whenever a part has come into place or gone.
  void OnChange(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

 private:
  // Empty if one has been erased meanwhile.
  std::vector<SubscriptionPart*> FindAll(const std::vector<uint64_t>& ids) const;
  void Attempt(const std::vector<uint64_t>& ids, bool may_ship, Instant deadline,
               const Done<>& done);
  void Changed();
  void ReviewSoon(const Directory::Change& change);
  void Review();

  Engine& engine_;
  Waits& waits_;
  const RuleCompiler& compiler_;
  SharedQueries shared_queries_;
  Parts parts_;
  std::map<std::string, std::set<uint64_t>> by_channel_;  // By name in lower case.
  size_t shared_fetches_ = 0;
  Directory::Change unreviewed_;
  uint64_t last_id_ = 0;
  std::vector<std::function<void()>> listeners_;
  bool review_is_posted_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_TABLE_H_
