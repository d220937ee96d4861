// Chooses an aggregator, and adds FILTER and DISTINCT to it.
#include "query/aggregate/aggregator.h"

#include <algorithm>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"

namespace dquob::aggregate {
namespace {

class Filtered final : public Aggregator {
 public:
  Filtered(std::unique_ptr<Aggregator> inner, size_t test)
      : inner_(std::move(inner)), test_(test) {}

  size_t state_bytes() const override { return inner_->state_bytes(); }
  Growth growth() const override { return inner_->growth(); }
  void Init(void* state) const override { inner_->Init(state); }
  void Update(void* state, const Contribution& row) override {
    if (row.inputs[test_].boolean()) inner_->Update(state, row);
  }
  void Merge(void* state, const void* later) override { inner_->Merge(state, later); }
  void Finish(void* state, Results& results) override { inner_->Finish(state, results); }
  void Destroy(void* state) const override { inner_->Destroy(state); }
  size_t ExtraBytes(const void* state) const override { return inner_->ExtraBytes(state); }

 private:
  std::unique_ptr<Aggregator> inner_;
  size_t test_;
};

// Its state is the values that it has seen, and then the state of the inner aggregator. Any keys of
// the call's order are its argument.
template <typename Key>
class Distinct final : public Aggregator {
 public:
  Distinct(std::unique_ptr<Aggregator> inner, const Call& call)
      : inner_(std::move(inner)),
        kind_(call.arguments[0]->kind()),
        inputs_(1 + call.order.size()) {}

  size_t state_bytes() const override { return sizeof(Seen) + inner_->state_bytes(); }
  Growth growth() const override { return Growth::kWithRows; }

  void Init(void* state) const override {
    Seen* const seen = new (state) Seen();
    inner_->Init(seen + 1);
  }

  void Update(void* state, const Contribution& row) override {
    Seen* seen = static_cast<Seen*>(state);
    if (IsNew(*seen, row.inputs[0])) inner_->Update(seen + 1, row);
  }

  void Merge(void* state, const void* later) override {
    const Seen& other = *static_cast<const Seen*>(later);
    const Seen& own = *static_cast<const Seen*>(state);
    std::vector<expr::Value> values;
    if (other.null) values.emplace_back();
    for (const Key& key : other.keys) {
      if (own.keys.contains(key)) continue;
      if constexpr (kIsText) {
        values.push_back(expr::Value::Text(key));
      } else {
        values.push_back(expr::Value::Uint(key));
      }
    }
    // A set's order differs between processes.
    std::ranges::sort(values, [&](const auto& a, const auto& b) { return Order(a, b, kind_) < 0; });
    for (const expr::Value& value : values) {
      std::ranges::fill(inputs_, value);
      Update(state, {.inputs = inputs_.data(), .arrival = UINT64_MAX});
    }
  }

  void Finish(void* state, Results& results) override {
    inner_->Finish(static_cast<Seen*>(state) + 1, results);
  }

  void Destroy(void* state) const override {
    inner_->Destroy(static_cast<Seen*>(state) + 1);
    static_cast<Seen*>(state)->~Seen();
  }

  size_t ExtraBytes(const void* state) const override {
    const Seen* seen = static_cast<const Seen*>(state);
    return seen->keys.capacity() * (sizeof(Key) + 1) + seen->text_bytes +
           inner_->ExtraBytes(seen + 1);
  }

 private:
  static constexpr bool kIsText = std::is_same_v<Key, std::string>;

  struct alignas(std::max_align_t) Seen {
    absl::flat_hash_set<Key> keys;
    size_t text_bytes = 0;
    bool null = false;
  };

  bool IsNew(Seen& seen, const expr::Value& value) const {
    if (value.null()) return !std::exchange(seen.null, true);
    if constexpr (kIsText) {
      if (!seen.keys.emplace(ToAbsl(value.text())).second) return false;
      seen.text_bytes += value.length();
      return true;
    } else {
      return seen.keys.insert(KeyBits(value, kind_)).second;
    }
  }

  std::unique_ptr<Aggregator> inner_;
  expr::Kind kind_;
  std::vector<expr::Value> inputs_;
};

std::unique_ptr<Aggregator> MakePlain(const Call& call) {
  if (call.function == Function::kAssemble) return MakeAssembly(call);
  if (call.function <= Function::kMax) {
    return call.type.kind == expr::Kind::kArray ? MakeArrayTotal(call) : MakeTotal(call);
  }
  if (call.function <= Function::kCovariancePop) return MakeSpread(call);
  if (call.function <= Function::kGreatest) return MakePick(call);
  if (call.function <= Function::kQuantileDisc) return MakeQuantile(call);
  return call.function <= Function::kApproxDistinct ? MakeSketch(call) : MakeCollection(call);
}

}  // namespace

expr::Nodes Call::Inputs() const {
  expr::Nodes inputs = arguments;
  for (const SortKey& key : order) inputs.push_back(key.value);
  if (filter) inputs.push_back(filter);
  return inputs;
}

std::unique_ptr<Aggregator> MakeAggregator(const Call& call) {
  std::unique_ptr<Aggregator> made = MakePlain(call);
  if (call.distinct && call.arguments[0]->kind() == expr::Kind::kText) {
    made = std::make_unique<Distinct<std::string>>(std::move(made), call);
  } else if (call.distinct) {
    made = std::make_unique<Distinct<uint64_t>>(std::move(made), call);
  }
  if (!call.filter) return made;
  return std::make_unique<Filtered>(std::move(made), call.arguments.size() + call.order.size());
}

}  // namespace dquob::aggregate
