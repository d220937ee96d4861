#ifndef DQUOB_QUOBLET_DATAFLOW_SHARED_QUERIES_H_
#define DQUOB_QUOBLET_DATAFLOW_SHARED_QUERIES_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "quoblet/dataflow/running_rule.h"

namespace dquob {

class Registry;

// The statements of a subscription that keeps state, as others with the same query may use them.
// Queries without state need none of this: SharedWork serves them, an event at a time.
struct SharedQuery {
  // Nothing once an event has reached the statements. Until then their state is what a newcomer's
  // own would be, and it gives the events that their predicates have rejected.
  std::optional<Traffic> RejectedIfFresh() const;

  RunningRules running_rules;
  std::shared_ptr<Feed> result;
  std::weak_ptr<Sink> first_sink;
};

// The latest SharedQuery of each query on a node. It must outlive them. For the loop's thread only.
class SharedQueries {
 public:
  // What queries must have in common to be shared; nothing if this one must stay on its own.
  static std::optional<std::string> KeyOf(const Script& script,
                                          const std::vector<CompiledRule>& rules,
                                          const Feeds& sources, QueueLimits limits,
                                          const Registry& registry);

  // Null if there is none.
  std::shared_ptr<const SharedQuery> Find(const std::string& key) const;
  // Offers it for as long as the result lives, or until another has its key.
  std::shared_ptr<const SharedQuery> Add(const std::string& key, SharedQuery query);

 private:
  std::map<std::string, std::weak_ptr<const SharedQuery>> queries_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_SHARED_QUERIES_H_
