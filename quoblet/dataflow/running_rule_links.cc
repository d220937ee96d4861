// Ties together the rules that switch one another.
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/names.h"
#include "quoblet/dataflow/running_rule.h"
#include "quoblet/dataflow/switchboard.h"

namespace dquob {
namespace {

class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  size_t Find(size_t member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }
  void Join(size_t a, size_t b) { parent_[Find(a)] = Find(b); }

 private:
  std::vector<size_t> parent_;
};

}  // namespace

void RunningRule::Link(const RunningRules& running_rules) {
  std::vector<std::string> names;
  std::vector<RunningRule*> members;
  absl::flat_hash_map<const RunningRule*, size_t> position;
  for (const auto& [name, running_rule] : running_rules) {
    position[running_rule.get()] = members.size();
    names.push_back(name);
    members.push_back(running_rule.get());
    running_rule->is_switched_ = running_rule->is_tied_ = false;
  }

  DisjointSets machines(members.size());
  std::vector<size_t> tied;
  for (size_t i = 0; i < members.size(); ++i) {
    for (const std::string& name : members[i]->switches_) {
      const auto exact = running_rules.find(name);
      const std::optional<size_t> target =
          exact != running_rules.end() ? position[exact->second.get()] : FindName(name, names);
      if (!target) continue;
      members[i]->switchboard_->Connect(name, members[*target]->task_);
      members[*target]->is_switched_ = true;
      machines.Join(i, *target);
      tied.insert(tied.end(), {i, *target});
    }
  }
  for (absl::flat_hash_set<size_t> seen; !tied.empty();) {
    const size_t member = tied.back();
    tied.pop_back();
    if (!seen.insert(member).second) continue;
    members[member]->is_tied_ = true;
    for (const Reader& reader : members[member]->readers_) {
      const auto feeder = position.find(RuleOf(*reader.feed).get());
      if (feeder == position.end()) continue;
      machines.Join(member, feeder->second);
      tied.push_back(feeder->second);
    }
  }

  // Each machine keeps a strand that one of its rules already has, if no other has claimed it.
  std::vector<std::shared_ptr<Strand>> strands(members.size());
  absl::flat_hash_set<const Strand*> claimed = {nullptr};
  for (size_t i = 0; i < members.size(); ++i) {
    std::shared_ptr<Strand>& strand = strands[machines.Find(i)];
    const std::shared_ptr<Strand>& own = members[i]->strand_;
    if (strand == nullptr && claimed.insert(own.get()).second) strand = own;
  }
  for (size_t i = 0; i < members.size(); ++i) {
    std::shared_ptr<Strand>& strand = strands[machines.Find(i)];
    if (strand == nullptr) strand = std::make_shared<Strand>(members[i]->engine_.scheduler);
    members[i]->MoveTo(strand);
  }
}

void RunningRule::MoveTo(std::shared_ptr<Strand> strand) {
  if (strand == strand_) return;
  strand->Adopt(task_, strand_);
  strand_ = std::move(strand);
}

}  // namespace dquob
