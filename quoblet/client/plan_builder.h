#ifndef DQUOB_QUOBLET_CLIENT_PLAN_BUILDER_H_
#define DQUOB_QUOBLET_CLIENT_PLAN_BUILDER_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dquob/report.h"
#include "query/push/portion.h"
#include "quoblet/catalog/feed.h"

namespace dquob {

inline constexpr std::string_view kForAllReaders =
    "; once for all the readers here, with what they need";

// Builds the plan of one node, around those of the nodes that it asks.
class PlanBuilder {
 public:
  PlanBuilder(std::string node, std::string role)
      : node_(std::move(node)), role_(std::move(role)) {}

  // Adds another node's plan, whose last step sends `channel` here.
  void Receive(const std::string& channel, const Plan& remote, std::string_view what = "");
  // Adds a channel that is here already: this node's own, or its shared copy of another's.
  void Read(const FeedSpec& spec, const Portion& needed = {});
  // Makes one channel of the runs that have been added under `runs`.
  void Merge(const std::string& channel, const std::vector<std::string>& runs);
  // These two return the step that gives the results.
  uint32_t AddRule(const CompiledRule& rule);
  uint32_t Add(std::string text, std::vector<uint32_t> inputs);

  uint32_t Last() const { return static_cast<uint32_t>(plan_.steps.size() - 1); }
  Plan& plan() { return plan_; }

 private:
  void Warn(const std::vector<std::string>& warnings);

  const std::string node_;
  const std::string role_;
  Plan plan_;
  std::map<std::string, uint32_t> channels_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_PLAN_BUILDER_H_
