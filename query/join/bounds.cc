#include "query/join/bounds.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "query/expr/days.h"
#include "query/expr/functions/calendar.h"
#include "query/expr/optimiser.h"

namespace dquob::join {
namespace {

using expr::Comparison;
using expr::Node;
using expr::Op;

// A constant plus a multiple of each clock.
struct Sum {
  void Add(const Sum& other, int sign) {
    constant += sign * other.constant;
    has_clocks |= other.has_clocks;
    has_days |= other.has_days;
    for (const auto& [position, times] : other.clocks) {
      clocks[position] += sign * times;
      if (clocks[position] == 0) clocks.erase(position);
    }
  }

  std::map<size_t, int> clocks;  // By position.
  Wide constant = 0;
  // Whether some terms are clocks as they are, and whether some are the days in which clocks fall.
  bool has_clocks = false;
  bool has_days = false;
};

bool IsWhole(const Node& node) { return IsIntegral(node.kind()) || IsTemporal(node.kind()); }

// More days than this lie between no two dates, and could overflow a bound.
bool IsFewDays(Wide days) { return days > -1'000'000 && days < 1'000'000; }

// The tightest of `bounds` on the same clocks as `like`.
std::optional<Wide> Tightest(const std::vector<Bound>& bounds, const Bound& like) {
  std::optional<Wide> most;
  for (const Bound& bound : bounds) {
    if (bound.from != like.from || bound.to != like.to) continue;
    most = std::min(most.value_or(bound.most), bound.most);
  }
  return most;
}

void Conjoin(FoundBounds& all, const FoundBounds& more) {
  all.exact &= more.exact;
  for (const Bound& bound : more.bounds) {
    const auto same = std::ranges::find_if(
        all.bounds, [&](const Bound& b) { return b.from == bound.from && b.to == bound.to; });
    if (same == all.bounds.end()) {
      all.bounds.push_back(bound);
    } else {
      same->most = std::min(same->most, bound.most);
    }
  }
}

// What holds whichever of the two is true.
FoundBounds Disjoin(const FoundBounds& one, const FoundBounds& other) {
  FoundBounds either;
  for (const Bound& bound : one.bounds) {
    if (const std::optional<Wide> most = Tightest(other.bounds, bound)) {
      either.bounds.push_back({bound.from, bound.to, std::max(bound.most, *most)});
    }
  }
  return either;
}

class Finder {
 public:
  explicit Finder(const expr::Scope& scope) : scope_(scope) {}

  FoundBounds InCondition(const Node& node) {
    switch (node.op) {
      case Op::kAnd: {
        FoundBounds all{.exact = true};
        for (const expr::NodePtr& term : node.children) Conjoin(all, InCondition(*term));
        return all;
      }
      case Op::kOr: {
        FoundBounds any = InCondition(*node.children[0]);
        for (const expr::NodePtr& term : std::span(node.children).subspan(1)) {
          any = Disjoin(any, InCondition(*term));
        }
        return any;
      }
      case Op::kIn: {
        const Node& value = *node.children[0];
        FoundBounds any = InComparison(value, Comparison::kEqual, *node.children[1]);
        for (const expr::NodePtr& choice : std::span(node.children).subspan(2)) {
          any = Disjoin(any, InComparison(value, Comparison::kEqual, *choice));
        }
        return any;
      }
      case Op::kIsTrue:
        return InCondition(*node.children[0]);
      case Op::kLet:
        locals_[node.index] = &Resolved(*node.children[0]);
        return InCondition(*node.children[1]);
      case Op::kCompare:
        return InComparison(*node.children[0], node.comparison, *node.children[1]);
      default:
        return {};
    }
  }

 private:
  const Node& Resolved(const Node& node) const {
    const auto local = node.op == Op::kLocal ? locals_.find(node.index) : locals_.end();
    return local == locals_.end() ? node : *local->second;
  }

  FoundBounds InComparison(const Node& left, Comparison comparison, const Node& right) {
    FoundBounds all{.exact = comparison != Comparison::kNotEqual};
    const bool strict = comparison == Comparison::kLess || comparison == Comparison::kGreater;
    if (!Holds(comparison, 1)) Conjoin(all, AtMost(Resolved(left), Resolved(right), strict));
    if (!Holds(comparison, -1)) Conjoin(all, AtMost(Resolved(right), Resolved(left), strict));
    return all;
  }

  // From `small <= large`, or `small < large`.
  FoundBounds AtMost(const Node& small, const Node& large, bool strict) {
    const bool absolute = small.op == Op::kCall && small.name == "abs" && !small.facts.calls_user;
    const std::optional<Sum> low = SumOf(absolute ? *small.children[0] : small, strict, false);
    const std::optional<Sum> high = SumOf(large, strict, true);
    if (!low || !high) return {};
    FoundBounds all{.exact = true};
    for (const int sign : {1, -1}) {
      Sum excess{.constant = strict ? 1 : 0};
      excess.Add(*low, sign);
      excess.Add(*high, -1);
      Conjoin(all, NotPositive(excess));
      if (!absolute) break;
    }
    return all;
  }

  static FoundBounds NotPositive(const Sum& sum) {
    if (sum.clocks.size() != 2 || (sum.has_clocks && sum.has_days)) return {};
    std::pair<size_t, int> from = *sum.clocks.begin();
    std::pair<size_t, int> to = *sum.clocks.rbegin();
    if (from.second > 0) std::swap(from, to);
    if (sum.has_days && !IsFewDays(sum.constant)) return {};
    // Times whose days are n apart are less than n + 1 days apart.
    const Wide most = sum.has_days ? (1 - sum.constant) * expr::kDay - 1 : -sum.constant;
    const Bound bound{Clock::At(from.first), Clock::At(to.first), most};
    if (from.second != -1 || to.second != 1 || bound.from.input == bound.to.input) return {};
    return {.bounds = {bound}, .exact = !sum.has_days};
  }

  // One side of a comparison. A real constant becomes the integer that means the same there.
  std::optional<Sum> SumOf(const Node& side, bool strict, bool is_large) {
    if (side.op != Op::kConstant || !IsFloating(side.kind())) return SumOf(side);
    const double x = side.constant.real();
    if (side.constant.null() || !(std::fabs(x) < 0x1p64)) return std::nullopt;
    return Sum{.constant = static_cast<Wide>(strict == is_large ? std::ceil(x) : std::floor(x))};
  }

  std::optional<Sum> SumOf(const Node& node) {
    if (!IsWhole(node)) return std::nullopt;
    if (const std::optional<Clock> clock = ClockOf(node, scope_))
      return Sum{.clocks = {{clock->position(), 1}}, .has_clocks = true};
    if (node.op == Op::kConstant) {
      if (node.constant.null()) return std::nullopt;
      return Sum{.constant = expr::ToWide(node.constant, node.kind())};
    }
    if (const Node& value = Resolved(node); &value != &node) return SumOf(value);
    if (expr::AddsDays(node) || expr::SubtractsDays(node)) return SumOfShift(node);
    if (expr::IsDateDifference(node)) return SumOfDifference(node);
    const bool same = node.op == Op::kCall && node.name == "epoch_ns" && !node.facts.calls_user;
    if (!same && node.op != Op::kAdd && node.op != Op::kSubtract && node.op != Op::kNegate) {
      return std::nullopt;
    }
    Sum sum;
    for (size_t i = 0; i < node.children.size(); ++i) {
      const std::optional<Sum> part = SumOf(*node.children[i]);
      if (!part) return std::nullopt;
      sum.Add(*part, node.op == Op::kNegate || (node.op == Op::kSubtract && i == 1) ? -1 : 1);
    }
    return sum;
  }

  // A date plus or minus a constant number of days.
  std::optional<Sum> SumOfShift(const Node& node) {
    std::optional<Sum> date = SumOf(*node.children[0]);
    const std::optional<Sum> days = SumOf(*node.children[1]);
    if (!date || !days || !days->clocks.empty() || !IsFewDays(days->constant)) return std::nullopt;
    date->constant += (expr::AddsDays(node) ? 1 : -1) * days->constant * expr::kDay;
    return date;
  }

  std::optional<Sum> SumOfDifference(const Node& node) {
    std::optional<Sum> later = SumOf(*node.children[0]);
    const std::optional<Sum> earlier = SumOf(*node.children[1]);
    if (!later || !earlier || later->constant % expr::kDay != 0 ||
        earlier->constant % expr::kDay != 0) {
      return std::nullopt;
    }
    later->Add(*earlier, -1);
    return Sum{.clocks = later->clocks, .constant = later->constant / expr::kDay, .has_days = true};
  }

  const expr::Scope& scope_;
  std::map<size_t, const Node*> locals_;  // By the index of their kLet.
};

}  // namespace

FoundBounds FindBounds(const expr::NodePtr& condition, const expr::Scope& scope) {
  // Even with the optimiser off: what a join holds and which events are late must not depend on it.
  return Finder(scope).InCondition(*expr::Optimise(condition));
}

std::optional<Clock> ClockOf(const Node& node, const expr::Scope& scope) {
  if (node.op == Op::kTime || node.op == Op::kStep) return Clock{node.index, node.op == Op::kStep};
  const std::string path = expr::PathOf(node);
  if (path.empty()) return std::nullopt;
  const auto input = static_cast<size_t>(std::countr_zero(node.facts.inputs));
  const ChannelType& channel = scope.inputs[input].channel;
  if (path != channel.time_field && path != channel.step_field) return std::nullopt;
  return Clock{input, path != channel.time_field};
}

Distances::Distances(size_t inputs) : clocks_(2 * inputs), most_(clocks_ * clocks_, kUnbounded) {}

void Distances::Add(const Bound& bound) {
  Wide& most = most_[At(bound.from, bound.to)];
  most = std::min(most, bound.most);
}

// Floyd and Warshall's shortest paths.
void Distances::Close() {
  for (size_t via = 0; via < clocks_; ++via) {
    for (size_t from = 0; from < clocks_; ++from) {
      const Wide first = most_[from * clocks_ + via];
      for (size_t to = 0; first < kUnbounded && to < clocks_; ++to) {
        const Wide second = most_[via * clocks_ + to];
        if (second == kUnbounded) continue;
        // Bounds that contradict each other would grow without limit.
        Wide& most = most_[from * clocks_ + to];
        most = std::min(most, std::max(first + second, -kUnbounded / 2));
      }
    }
  }
}

Band Distances::Between(Clock left, Clock right) const {
  return {left, right, -most_[At(right, left)], most_[At(left, right)]};
}

}  // namespace dquob::join
