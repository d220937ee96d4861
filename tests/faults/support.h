// Waiting for what a fault sets off.
#ifndef DQUOB_TESTS_FAULTS_SUPPORT_H_
#define DQUOB_TESTS_FAULTS_SUPPORT_H_

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "tests/support/nodes.h"
#include "tests/support/status_matchers.h"

namespace dquob {

inline void Await(const std::function<bool()>& holds) {
  const absl::Time deadline = absl::Now() + kPatience;
  while (!holds()) {
    ASSERT_LT(absl::Now(), deadline) << "it never came about";
    std::this_thread::yield();
  }
}

// ZeroMQ lets go of an address some time after the node that had it has stopped.
inline Node ListeningAgain(const NodeOptions& options) {
  absl::StatusOr<Node> node;
  Await([&] { return (node = Node::Create(options)).ok(); });
  return Must(std::move(node));
}

inline void AwaitNoChannel(Node& node, std::string_view name) {
  Await([&] { return std::ranges::count(Must(node.Channels()), name, &ChannelInfo::name) == 0; });
}

// One with no name if there is none.
inline RuleStats RuleNamed(Node& node, std::string_view name) {
  const std::vector<RuleStats> rules = Must(node.Stats()).rules;
  const auto rule = std::ranges::find(rules, name, &RuleStats::name);
  return rule != rules.end() ? *rule : RuleStats();
}

inline std::vector<std::string> NextItems(Subscription& subscription, size_t count) {
  std::vector<std::string> items(count);
  for (std::string& item : items) item = NextItem(subscription);
  return items;
}

}  // namespace dquob

#endif  // DQUOB_TESTS_FAULTS_SUPPORT_H_
