#ifndef DQUOB_QUERY_JOIN_CHECKS_H_
#define DQUOB_QUERY_JOIN_CHECKS_H_

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "query/adapt/condition.h"
#include "query/compiler.h"
#include "query/join/placement.h"
#include "query/join/plan.h"

namespace dquob::join {

// Makes the Checks of one join.
class Checks {
 public:
  // Several terms get an ordering, which is added to `rule`. `place` says where they are tested.
  Check Add(const Terms& terms, const std::string& place, CompiledRule& rule) {
    Check check = Find(terms, place);
    if (terms.size() > 1 && terms[1].movable && check.adaptive == nullptr) {
      check.adaptive = std::make_shared<AdaptiveCondition>(terms, place, rule);
      adaptive_[{place, expr::TextOf(terms)}] = check.adaptive;
    }
    return check;
  }

  // For a join that is already running: terms keep the ordering that Add gave them, if it did.
  Check Find(const Terms& terms, const std::string& place) const {
    if (terms.empty()) return {};
    const auto known = adaptive_.find({place, expr::TextOf(terms)});
    return {expr::AllOf(terms), known != adaptive_.end() ? known->second : nullptr};
  }

 private:
  std::map<std::pair<std::string, std::string>, std::shared_ptr<AdaptiveCondition>> adaptive_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_CHECKS_H_
