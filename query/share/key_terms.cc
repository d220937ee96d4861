#include "query/share/key_terms.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/expr/compiled.h"
#include "query/expr/field_filter.h"
#include "query/expr/paths.h"
#include "query/share/signature.h"
#include "schemas/access.h"

namespace dquob {
namespace {

using expr::Comparison;
using expr::NodePtr;
using expr::RootScalar;
using expr::Value;

// No key takes longer than this many bytes at each end of a text.
constexpr size_t kKeyedBytes = 64;

using KeyOf = std::function<uint64_t(const Value& value)>;

class RootScalarReader final : public KeyReader {
 public:
  explicit RootScalarReader(const RootScalar& field) : field_(field) {}

  std::optional<uint64_t> Read(const uint8_t* record, const Envelope& /*envelope*/) override {
    const uint8_t* at = FieldAt(Follow(record), field_.slot);
    const Value value =
        at != nullptr ? expr::LoadScalar(field_.type, at + field_.offset) : field_.absent;
    return value.null() ? std::nullopt : std::optional(field_.KeyOf(value));
  }

 private:
  const RootScalar field_;
};

class ExpressionReader final : public KeyReader {
 public:
  ExpressionReader(const NodePtr& subject, KeyOf key_of)
      : values_({&subject, 1}),
        inputs_(std::bit_width(subject->facts.inputs | 1)),
        key_of_(std::move(key_of)) {}

  std::optional<uint64_t> Read(const uint8_t* record, const Envelope& envelope) override {
    inputs_.back() = {record, &envelope};
    const std::span<const Value> values = values_.Evaluate({.inputs = inputs_});
    return values.empty() || values[0].null() ? std::nullopt : std::optional(key_of_(values[0]));
  }

 private:
  expr::Values values_;
  std::vector<expr::RowInput> inputs_;  // The last is the one that it reads.
  const KeyOf key_of_;
};

// A term with no keys yet. `form` names `key_of`.
std::optional<KeyTerm> EmptyTerm(const NodePtr& subject, std::string_view form, KeyOf key_of) {
  std::optional<std::string> name = SignatureOf(*subject);
  if (!name) return std::nullopt;
  Sign(form, *name);
  return KeyTerm{*std::move(name), [subject, key_of = std::move(key_of)] {
                   return std::make_unique<ExpressionReader>(subject, key_of);
                 }};
}

// A computed number has the keys of the widest field that could hold it.
RootScalar KeysOf(const expr::Node& subject) {
  if (const std::optional<RootScalar> field = RootScalar::Of(subject)) return *field;
  if (IsFloating(subject.kind())) return {.type = BaseType::kDouble};
  return {.type = subject.kind() == expr::Kind::kUint ? BaseType::kUint64 : BaseType::kInt64};
}

std::optional<KeyTerm> EmptyNumberTerm(const NodePtr& subject) {
  const RootScalar keys = KeysOf(*subject);
  std::optional<KeyTerm> term =
      EmptyTerm(subject, "number", [keys](const Value& value) { return keys.KeyOf(value); });
  if (term && RootScalar::Of(*subject)) {
    term->make_reader = [keys] { return std::make_unique<RootScalarReader>(keys); };
  }
  return term;
}

uint64_t StableHash(std::string_view text) {
  const std::hash<std::string_view> hash;
  if (text.size() <= 2 * kKeyedBytes) return hash(text);
  return hash(text.substr(0, kKeyedBytes)) * 31 + hash(text.substr(text.size() - kKeyedBytes)) +
         text.size();
}

// Its first eight bytes, so that no text has a greater key than one that sorts after it.
uint64_t RankOfText(std::string_view text) {
  uint64_t rank = 0;
  for (size_t i = 0; i < sizeof(rank); ++i) {
    rank = rank << 8 | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
  }
  return rank;
}

std::optional<KeyTerm> EmptyTextTerm(const NodePtr& subject, bool in_order) {
  if (in_order) return EmptyTerm(subject, "rank", [](Value v) { return RankOfText(v.text()); });
  return EmptyTerm(subject, "hash", [](Value v) { return StableHash(v.text()); });
}

KeyRange KeysOfText(Comparison comparison, std::string_view text) {
  if (comparison == Comparison::kEqual) return {StableHash(text), StableHash(text)};
  // Texts with the same rank may lie on either side.
  if (comparison <= Comparison::kLessEqual) return {0, RankOfText(text)};
  return {RankOfText(text), std::numeric_limits<uint64_t>::max()};
}

bool HasKeys(const expr::Node& subject) {
  return IsComparable(subject.kind()) && subject.kind() != expr::Kind::kNull;
}

}  // namespace

std::optional<KeyTerm> ComparedTerm(const NodePtr& subject, Comparison comparison,
                                    std::span<const NodePtr> constants) {
  // `<>` rules out too little to be worth a look-up.
  if (!HasKeys(*subject) || comparison == Comparison::kNotEqual) return std::nullopt;
  const bool is_text = subject->kind() == expr::Kind::kText;
  std::optional<KeyTerm> term =
      is_text ? EmptyTextTerm(subject, comparison != Comparison::kEqual) : EmptyNumberTerm(subject);
  if (!term) return std::nullopt;
  for (const NodePtr& constant : constants) {
    if (constant->op != expr::Op::kConstant) return std::nullopt;
    if (constant->constant.null()) continue;
    if (is_text) {
      term->ranges.push_back(KeysOfText(comparison, constant->constant.text()));
    } else {
      const auto filter = expr::FieldFilter::Compared(KeysOf(*subject), comparison, *constant);
      term->ranges.insert(term->ranges.end(), filter.ranges.begin(), filter.ranges.end());
    }
  }
  Normalise(*term);
  return term;
}

std::optional<KeyTerm> NullTerm(const NodePtr& subject) {
  if (!HasKeys(*subject)) return std::nullopt;
  std::optional<KeyTerm> term = subject->kind() == expr::Kind::kText
                                    ? EmptyTextTerm(subject, /*in_order=*/false)
                                    : EmptyNumberTerm(subject);
  if (term) term->takes_null = true;
  return term;
}

std::optional<KeyTerm> LikeTerm(const NodePtr& subject, std::string_view pattern) {
  const size_t size = std::min({pattern.find_first_of("%_"), pattern.size(), kKeyedBytes});
  if (size == 0) return std::nullopt;
  const auto key_of = [size](Value value) { return StableHash(value.text().substr(0, size)); };
  std::optional<KeyTerm> term = EmptyTerm(subject, Cat("first ", size), key_of);
  const uint64_t key = key_of(Value::Text(pattern));
  if (term) term->ranges = {{key, key}};
  return term;
}

void Normalise(KeyTerm& term) {
  std::ranges::sort(term.ranges);
  std::vector<KeyRange> merged;
  for (const KeyRange range : term.ranges) {
    if (!merged.empty() && range.first <= merged.back().last) {
      merged.back().last = std::max(merged.back().last, range.last);
    } else {
      merged.push_back(range);
    }
  }
  term.ranges = std::move(merged);
}

}  // namespace dquob
