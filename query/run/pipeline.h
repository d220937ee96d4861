#ifndef DQUOB_QUERY_RUN_PIPELINE_H_
#define DQUOB_QUERY_RUN_PIPELINE_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dquob/limits.h"
#include "query/compiler.h"

namespace dquob {

// Runs a compiled text on the caller's thread, with no queue and no clock. So once Push returns,
// every result of what has been pushed is out, which is what lets a place be stored.
class Pipeline final : private Emitter {
 public:
  // `limits` bounds the work of each rule for each item. With none, all of it draws on the caller's
  // own EventBudget.
  Pipeline(std::vector<CompiledRule> rules, const std::vector<std::string>& sources,
           const std::optional<Limits>& limits);

  // Gives each of the last statement's events to `take` as it is made, and none to TakeResults.
  // `take` must not call the pipeline.
  void OnEvent(std::function<void(Event&&)> take) { on_event_ = std::move(take); }
  // Has action_time() add up what actions take, by `clock`.
  void TimeActions(std::function<double()> clock) { action_clock_ = std::move(clock); }
  double action_time() const { return action_time_; }

  // False if no rule takes the item.
  bool Push(size_t source, Item item);
  // The last statement's events and gaps since the last call; then its progress and its End, if
  // there is news of those. A LateJoin mark is not among them.
  std::vector<Item> TakeResults();

  // Goes on with the same text, compiled with other parameter values.
  void Replace(std::vector<CompiledRule> rules);

 private:
  struct Port {
    size_t rule;
    size_t input;
  };
  struct Outlet {
    std::vector<Port> readers;
    Progress progress;
  };
  struct Step {
    CompiledRule rule;
    Outlet outlet;
    std::vector<std::pair<size_t, Item>> waiting;
    bool has_ended = false;
  };

  void Emit(Item item) override;
  void Switch(std::string_view rule, bool enabled) override;
  void BeginAction() override;
  void EndAction() override;
  // False if it is progress that is no news.
  static bool Stamp(Outlet& outlet, Item& item);
  bool Accepts(const Port& port, const Item& item) const;
  // Leaves the item with each reader that accepts it. False if there is none.
  bool Send(const Outlet& outlet, Item&& item);
  // Gives the item to the running step.
  void Consume(size_t input, Item&& item);
  void KeepResult(Item&& item);
  void Run(size_t first, bool ticks);

  std::optional<Limits> limits_;
  std::vector<Step> steps_;
  std::vector<Outlet> sources_;
  size_t running_ = 0;
  size_t waiting_ = 0;  // Items, at all the steps.
  std::vector<std::pair<std::string, bool>> switches_;
  std::vector<Item> results_;
  std::optional<Item> progress_;
  std::optional<Item> end_;
  std::function<void(Event&&)> on_event_;
  std::function<double()> action_clock_;
  double action_began_ = 0;
  double action_time_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_RUN_PIPELINE_H_
