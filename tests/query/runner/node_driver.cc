#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "base/status.h"
#include "dquob/node.h"
#include "tests/query/runner/driver.h"
#include "tests/query/runner/extensions.h"

namespace dquob {
namespace {

// Only a failing test waits this long.
constexpr absl::Duration kPatience = absl::Seconds(30);

// With no workers, a rule at the source has handled an event by the time Publish returns.
absl::StatusOr<Node> MakeNode(std::vector<std::string> listen) {
  DQUOB_ASSIGN_OR_RETURN(Node node, Node::Create({.listen = std::move(listen),
                                                  .actions_dir = BuiltFolder("examples/actions"),
                                                  .workers = 0}));
  for (const Function& function : TestFunctions()) DQUOB_RETURN_IF_ERROR(node.Register(function));
  for (const Action& action : TestActions()) DQUOB_RETURN_IF_ERROR(node.Register(action));
  return node;
}

class NodeDriver final : public Driver {
 public:
  explicit NodeDriver(Placement placement) : placement_(placement) {}

  absl::StatusOr<Schema> Start(const SqlCase& test) override {
    static int count = 0;
    const std::string endpoint = Cat("inproc://sql-case-", ++count);
    DQUOB_ASSIGN_OR_RETURN(producer_, MakeNode({endpoint}));
    DQUOB_ASSIGN_OR_RETURN(consumer_, MakeNode({}));
    for (const ChannelType& channel : test.channels) {
      DQUOB_ASSIGN_OR_RETURN(
          Publisher publisher,
          producer_->Advertise(channel.name, channel.schema,
                               {.time = channel.time_field, .step = channel.step_field}));
      publishers_.emplace(channel.name, std::move(publisher));
    }
    DQUOB_ASSIGN_OR_RETURN(subscription_,
                           consumer_->Subscribe(test.sql, {.from = {endpoint},
                                                           .parameters = test.parameters,
                                                           .placement = placement_,
                                                           .timeout = kPatience}));
    return subscription_->schema();
  }

  absl::Status Push(const std::string& channel, const Record& record) override {
    return publishers_.at(channel).Publish(record);
  }

  absl::Status SetParameters(const Parameters& changed) override {
    return subscription_->SetParameters(changed);
  }

  absl::StatusOr<std::vector<Item>> Finish() override {
    for (auto& [name, publisher] : publishers_) DQUOB_RETURN_IF_ERROR(publisher.Close());
    std::vector<Item> items;
    while (true) {
      DQUOB_ASSIGN_OR_RETURN(Item item, subscription_->Next(kPatience));
      if (item.end() == nullptr) {
        items.push_back(std::move(item));
        continue;
      }
      DQUOB_RETURN_IF_ERROR(item.end()->status);
      return items;
    }
  }

  bool InLockStep() const override { return placement_ == Placement::kSource; }

 private:
  const Placement placement_;
  std::optional<Node> producer_;
  std::optional<Node> consumer_;
  std::map<std::string, Publisher> publishers_;
  std::optional<Subscription> subscription_;
};

}  // namespace

std::unique_ptr<Driver> MakeNodeDriver(Placement placement) {
  return std::make_unique<NodeDriver>(placement);
}

}  // namespace dquob
