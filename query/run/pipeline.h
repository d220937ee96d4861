#ifndef DQUOB_QUERY_RUN_PIPELINE_H_
#define DQUOB_QUERY_RUN_PIPELINE_H_

#include <cstddef>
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
  // `limits` bounds the work of each rule for each item.
  Pipeline(std::vector<CompiledRule> rules, const std::vector<std::string>& sources,
           const Limits& limits);

  void Push(size_t source, Item item);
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
  // False if it is progress that is no news.
  static bool Stamp(Outlet& outlet, Item& item);
  void Send(const Outlet& outlet, const Item& item);
  void Run(bool ticks);

  Limits limits_;
  std::vector<Step> steps_;
  std::vector<Outlet> sources_;
  size_t running_ = 0;
  std::vector<std::pair<std::string, bool>> switches_;
  std::vector<Item> results_;
  std::optional<Item> progress_;
  std::optional<Item> end_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_RUN_PIPELINE_H_
