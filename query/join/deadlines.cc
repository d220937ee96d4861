#include "query/join/deadlines.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "query/expr/days.h"
#include "query/expr/optimiser.h"
#include "query/join/bounds.h"
#include "query/join/placement.h"

namespace dquob::join {
namespace {

class DeadlineFinder {
 public:
  DeadlineFinder(uint64_t own, uint64_t others, const expr::Scope& scope)
      : own_(own), others_(others), scope_(scope) {}

  void Visit(const expr::NodePtr& condition) {
    const expr::Nodes& children = condition->children;
    if (condition->op == expr::Op::kAnd || condition->op == expr::Op::kIsTrue) {
      for (const expr::NodePtr& term : children) Visit(term);
    } else if (condition->op == expr::Op::kLet) {
      locals_[condition->index] = Resolved(children[0]);
      Visit(children[1]);
    } else if (condition->op == expr::Op::kCompare) {
      const expr::Comparison comparison = condition->comparison;
      const bool strict = !Holds(comparison, 0);
      if (!Holds(comparison, 1)) AtMost(children[0], children[1], strict);
      if (!Holds(comparison, -1)) AtMost(children[1], children[0], strict);
    }
  }

  Deadline Take() { return std::move(best_); }

 private:
  // What a comparison says is zero or more: a sum of the tuple's own values, less a clock.
  struct Slack {
    std::vector<Clock> clocks;
    Deadline::Sum sum;
  };

  const expr::NodePtr& Resolved(const expr::NodePtr& node) const {
    const auto local = node->op == expr::Op::kLocal ? locals_.find(node->index) : locals_.end();
    return local == locals_.end() ? node : local->second;
  }

  // Whether `node` can be computed apart from the condition, from the tuple alone.
  bool IsOwn(const expr::Node& node) const {
    if ((node.facts.inputs & ~own_) != 0) return false;
    if (node.op == expr::Op::kLocal) return !locals_.contains(node.index);
    return std::ranges::all_of(node.children, [&](const auto& child) { return IsOwn(*child); });
  }

  void AtMost(const expr::NodePtr& small, const expr::NodePtr& large, bool strict) {
    const expr::Node& node = *Resolved(small);
    const bool absolute =
        node.op == expr::Op::kCall && node.name == "abs" && !node.facts.calls_user && !IsOwn(node);
    for (const int sign : {-1, 1}) {
      Slack slack;
      if (Add(absolute ? node.children[0] : small, sign, slack) && Add(large, 1, slack) &&
          IsNews(slack)) {
        const auto is_real = [](const expr::NodePtr& value) { return IsFloating(value->kind()); };
        if (strict && std::ranges::none_of(slack.sum.values, is_real)) slack.sum.constant = -1;
        Offer(std::move(slack));
      }
      if (!absolute) break;
    }
  }

  // Gives false if the result would not have the form of a Slack.
  bool Add(const expr::NodePtr& written, int sign, Slack& slack) const {
    const expr::NodePtr& node = Resolved(written);
    const bool whole = IsIntegral(node->kind()) || IsTemporal(node->kind());
    if (!whole && !(IsFloating(node->kind()) && IsOwn(*node))) return false;
    if (std::vector<Clock> clocks = ClocksOf(*node); !clocks.empty()) {
      return sign < 0 && std::exchange(slack.clocks, std::move(clocks)).empty();
    }
    const bool counts_days =
        expr::AddsDays(*node) || expr::SubtractsDays(*node) || expr::IsDateDifference(*node);
    const bool same =
        node->op == expr::Op::kCall && node->name == "epoch_ns" && !node->facts.calls_user;
    const bool sums = same || node->op == expr::Op::kAdd || node->op == expr::Op::kSubtract ||
                      node->op == expr::Op::kNegate;
    if (!whole || counts_days || !sums) {
      slack.sum.values.push_back(node);
      slack.sum.signs.push_back(sign);
      return IsOwn(*node);
    }
    for (size_t i = 0; i < node->children.size(); ++i) {
      const bool negated =
          node->op == expr::Op::kNegate || (node->op == expr::Op::kSubtract && i == 1);
      if (!Add(node->children[i], negated ? -sign : sign, slack)) return false;
    }
    return true;
  }

  // Whether it is a clock, perhaps moved by a constant number of days.
  bool IsPlain(const expr::Node& node) const {
    if (ClockOf(node, scope_)) return true;
    return (expr::AddsDays(node) || expr::SubtractsDays(node)) && IsPlain(*node.children[0]) &&
           node.children[1]->op == expr::Op::kConstant;
  }

  // Whether it bounds a clock by the tuple, and not as a band does.
  bool IsNews(const Slack& slack) const {
    size_t read = 0;
    bool plain = slack.clocks.size() == 1;
    for (size_t i = 0; i < slack.sum.values.size(); ++i) {
      const expr::Node& value = *slack.sum.values[i];
      if (value.facts.inputs == 0) continue;
      ++read;
      plain &= slack.sum.signs[i] > 0 && IsPlain(value);
    }
    return !slack.clocks.empty() && read > 0 && !(plain && read == 1);
  }

  // The clock of the other side that `node` is; or those that it coalesces, as USING does.
  std::vector<Clock> ClocksOf(const expr::Node& node) const {
    if (node.op != expr::Op::kCoalesce) {
      const std::optional<Clock> clock = ClockOf(node, scope_);
      if (clock && (others_ & BitOf(clock->input)) != 0) return {*clock};
      return {};
    }
    std::vector<Clock> all;
    for (const expr::NodePtr& choice : node.children) {
      const std::vector<Clock> clocks = ClocksOf(*choice);
      if (clocks.empty()) return {};
      all.insert(all.end(), clocks.begin(), clocks.end());
    }
    return all;
  }

  // Time comes before steps. The choice does not depend on the order of the terms, which the
  // optimiser changes, because it decides which events are late.
  void Offer(Slack slack) {
    const auto rank = [](Clock clock) { return std::pair(clock.step, clock.input); };
    if (!best_.exists() ||
        std::ranges::lexicographical_compare(slack.clocks, best_.clocks, {}, rank, rank)) {
      best_ = {.clocks = slack.clocks};
    }
    if (slack.clocks == best_.clocks) best_.sums.push_back(std::move(slack.sum));
  }

  const uint64_t own_;
  const uint64_t others_;
  const expr::Scope& scope_;
  std::map<size_t, expr::NodePtr> locals_;  // By the index of their kLet.
  Deadline best_;
};

}  // namespace

Deadline FindDeadline(std::span<const expr::Term> terms, uint64_t own, uint64_t others,
                      const expr::Scope& scope) {
  DeadlineFinder finder(own, others, scope);
  for (const expr::Term& term : terms) {
    if (term.movable) finder.Visit(expr::Optimise(term.condition));
  }
  return finder.Take();
}

}  // namespace dquob::join
