#include "query/share/outliner.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "query/share/key_terms.h"
#include "query/share/signature.h"

namespace dquob {
namespace {

using expr::Op;
using Conjunction = std::vector<KeyTerm>;  // No two have the same key.
using Alternatives = std::vector<Conjunction>;

constexpr size_t kMaxTerms = 8;
constexpr size_t kMaxAlternatives = 256;
// AND over OR multiplies the alternatives, each with its own copy of the terms.
constexpr size_t kMaxProduct = 16;
constexpr uint64_t kMaxOutlinedNodes = 1 << 16;

Alternatives Anything() { return Alternatives(1); }

Alternatives Only(std::optional<KeyTerm> term) {
  if (!term) return Anything();
  if (term->ranges.empty() && !term->takes_null) return {};
  return {{*std::move(term)}};
}

// False if no key is left.
bool Narrow(KeyTerm& term, const KeyTerm& by) {
  std::vector<KeyRange> both;
  auto other = by.ranges.begin();
  for (auto own = term.ranges.begin(); own != term.ranges.end() && other != by.ranges.end();) {
    const KeyRange common{std::max(own->first, other->first), std::min(own->last, other->last)};
    if (common.first <= common.last) both.push_back(common);
    if (own->last < other->last) {
      ++own;
    } else {
      ++other;
    }
  }
  term.ranges = std::move(both);
  term.takes_null = term.takes_null && by.takes_null;
  return !term.ranges.empty() || term.takes_null;
}

// False if no event can meet the result.
bool Conjoin(Conjunction& terms, const Conjunction& more) {
  for (const KeyTerm& term : more) {
    const auto same = std::ranges::find(terms, term.key, &KeyTerm::key);
    if (same == terms.end()) {
      if (terms.size() < kMaxTerms) terms.push_back(term);
    } else if (!Narrow(*same, term)) {
      return false;
    }
  }
  return true;
}

Alternatives Both(Alternatives a, Alternatives b) {
  if (a.size() < b.size()) std::swap(a, b);
  if (b.size() > 1 && a.size() * b.size() > kMaxProduct) return b;
  Alternatives product;
  for (const Conjunction& x : a) {
    for (const Conjunction& y : b) {
      if (!Conjoin(product.emplace_back(x), y)) product.pop_back();
    }
  }
  return product;
}

// Leaves the ranges to be normalised.
void AddAlternative(Alternatives& all, Conjunction more) {
  const auto same = std::ranges::find_if(all, [&](const Conjunction& known) {
    return known.size() == 1 && more.size() == 1 && known[0].key == more[0].key;
  });
  if (same == all.end()) return all.push_back(std::move(more));
  KeyTerm& term = same->front();
  term.ranges.insert(term.ranges.end(), more[0].ranges.begin(), more[0].ranges.end());
  term.takes_null = term.takes_null || more[0].takes_null;
}

class Outliner {
 public:
  // What an event must meet for `node` to be `truth`, and so not NULL.
  Alternatives Of(const expr::NodePtr& node, bool truth) {
    const expr::Nodes& children = node->children;
    switch (node->op) {
      case Op::kConstant:
        return !node->constant.null() && node->constant.boolean() == truth ? Anything()
                                                                           : Alternatives();
      case Op::kNot:
        return Of(children[0], !truth);
      case Op::kIsTrue:
        return truth ? Of(children[0], true) : Anything();
      case Op::kAnd:
      case Op::kOr:
        return (node->op == Op::kAnd) == truth ? OfAll(children, truth) : OfAny(children, truth);
      case Op::kLet:
        return OfLet(*node, truth);
      default:
        return Only(TermOf(node, truth));
    }
  }

 private:
  Alternatives OfAll(const expr::Nodes& parts, bool truth) {
    Alternatives all = Anything();
    for (const expr::NodePtr& part : parts) all = Both(std::move(all), Of(part, truth));
    return all;
  }

  Alternatives OfAny(const expr::Nodes& parts, bool truth) {
    Alternatives any;
    for (const expr::NodePtr& part : parts) {
      for (Conjunction& more : Of(part, truth)) {
        if (more.empty() || any.size() > kMaxAlternatives) return Anything();
        AddAlternative(any, std::move(more));
      }
    }
    for (Conjunction& terms : any) Normalise(terms[0]);
    return any;
  }

  Alternatives OfLet(const expr::Node& let, bool truth) {
    if (let_ != nullptr) return Anything();
    let_ = &let;
    Alternatives body = Of(let.children[1], truth);
    let_ = nullptr;
    return body;
  }

  // What computes `operand` on its own; null if nothing does. Within a kLet, only its value is
  // known to.
  expr::NodePtr Subject(const expr::NodePtr& operand) const {
    if (let_ == nullptr) return operand;
    const expr::NodePtr& value = let_->children[0];
    const bool is_value = operand->op == Op::kLocal && operand->index == let_->index;
    return is_value && operand->kind() == value->kind() ? value : nullptr;
  }

  std::optional<KeyTerm> TermOf(const expr::NodePtr& node, bool truth) const {
    const std::span<const expr::NodePtr> children = node->children;
    if (children.empty()) return std::nullopt;
    const bool swap = node->op == Op::kCompare && children[0]->op == Op::kConstant;
    const expr::NodePtr subject = Subject(node->op == Op::kField ? node : children[swap ? 1 : 0]);
    if (subject == nullptr) return std::nullopt;
    if (node->op == Op::kCompare) {
      const expr::Comparison comparison = swap ? Mirrored(node->comparison) : node->comparison;
      return ComparedTerm(subject, truth ? comparison : Negated(comparison),
                          children.subspan(swap ? 0 : 1, 1));
    }
    if (node->op == Op::kField) {
      const expr::NodePtr no = MakeConstant(node->type, expr::Value::Bool(false));
      return ComparedTerm(subject, truth ? expr::Comparison::kGreater : expr::Comparison::kEqual,
                          {&no, 1});
    }
    if (!truth) return std::nullopt;
    if (node->op == Op::kIsNull) return NullTerm(subject);
    if (node->op == Op::kIn) {
      return ComparedTerm(subject, expr::Comparison::kEqual, children.subspan(1));
    }
    const bool is_like = node->op == Op::kCall && node->name == "LIKE" && children.size() == 2;
    if (!is_like || children[1]->op != Op::kConstant) return std::nullopt;
    return LikeTerm(subject, children[1]->constant.text());
  }

  const expr::Node* let_ = nullptr;
};

// Single values come first, by name, so that outlines agree on their order; then narrow ranges.
auto Rank(const KeyTerm& term) {
  double width = 0;
  // 0.0 and -0.0 are one value.
  for (const KeyRange range : term.ranges) {
    if (range.last - range.first > 1) width += static_cast<double>(range.last - range.first);
  }
  return std::tuple(width, term.ranges.size(), std::string_view(term.key));
}

}  // namespace

std::shared_ptr<const Outline> OutlineOf(const expr::NodePtr& condition) {
  if (condition->facts.nodes > kMaxOutlinedNodes) return nullptr;
  auto outline = std::make_shared<Outline>();
  outline->signature = SignatureOf(*condition).value_or("");
  outline->alternatives = Outliner().Of(condition, /*truth=*/true);
  for (Conjunction& terms : outline->alternatives) std::ranges::sort(terms, {}, Rank);
  return outline;
}

}  // namespace dquob
