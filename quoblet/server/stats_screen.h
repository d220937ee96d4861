#ifndef DQUOB_QUOBLET_SERVER_STATS_SCREEN_H_
#define DQUOB_QUOBLET_SERVER_STATS_SCREEN_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "channels/session/access.h"
#include "dquob/record.h"
#include "dquob/report.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/server/permissions.h"
#include "quoblet/subscriptions/subscription_table.h"

namespace dquob {

// Stands for the reason why a rule waits, where that could tell too much.
inline constexpr std::string_view kScreenedWait =
    "an input is missing, has ended or does not fit it";

// The key behind each of the peers' subscriptions and links, by the ids in the statistics.
struct KeyOwners {
  std::map<uint64_t, Identity> subscriptions;
  std::map<uint64_t, Identity> links;
};

// Decides what one key sees of a node's statistics, rules and `sys.` channels. It holds references,
// and is made for each use. For the loop's thread only.
class StatsScreen {
 public:
  StatsScreen(Identity key, const Permissions& may, const KeyOwners& owners, const RuleBook& rules,
              const SubscriptionTable& subscriptions)
      : key_(key), may_(may), owners_(owners), rules_(rules), subscriptions_(subscriptions) {}

  NodeStats Pass(NodeStats stats) const;
  // For a row of a screened `sys.` channel. Nothing if the row is hidden.
  std::optional<Record> Pass(std::string_view channel, const Record& row) const;

  // A plan shows the rule's inputs, and the values of its parameters.
  bool SeesPlan(const std::string& name, const DeployedRule& rule) const;

 private:
  // With kOutline a row is shown, but not the query behind it.
  enum class Sight : uint8_t { kNothing, kOutline, kAll };

  bool SeesName(std::string_view name) const;
  bool SeesText(const DeployedRule& rule) const;
  bool SeesLink(uint64_t id) const;
  // For the `rule_name` of a window or an ordering.
  bool SeesPartsOf(const std::string& rule_name) const;
  Sight OfRule(const std::string& name) const;
  Sight OfSubscription(uint64_t id) const;
  Sight OfRow(std::string_view channel, const Record& row) const;
  void Trim(RuleStats& rule) const;

  const Identity key_;
  const Permissions& may_;
  const KeyOwners& owners_;
  const RuleBook& rules_;
  const SubscriptionTable& subscriptions_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_STATS_SCREEN_H_
