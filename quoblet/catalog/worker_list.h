#ifndef DQUOB_QUOBLET_CATALOG_WORKER_LIST_H_
#define DQUOB_QUOBLET_CATALOG_WORKER_LIST_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "dquob/report.h"

namespace dquob {

// The rules that feed stored channels from this node, each on the thread that called Node::Work.
// For the loop's thread only.
class WorkerList {
 public:
  using Describe = std::function<RuleStats()>;

  // The worker is listed for as long as `describe` lives.
  void Add(std::weak_ptr<const Describe> describe) {
    std::erase_if(workers_, [](const auto& worker) { return worker.expired(); });
    workers_.push_back(std::move(describe));
  }

  // Workers of one name are told apart by a number.
  std::vector<RuleStats> Stats() const {
    std::vector<RuleStats> stats;
    std::map<std::string, int> namesakes;
    for (const auto& worker : workers_) {
      const auto describe = worker.lock();
      if (describe == nullptr) continue;
      std::string& name = stats.emplace_back((*describe)()).name;
      if (const int count = ++namesakes[name]; count > 1) name += " " + std::to_string(count);
    }
    return stats;
  }

 private:
  std::vector<std::weak_ptr<const Describe>> workers_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_WORKER_LIST_H_
