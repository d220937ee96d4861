#ifndef DQUOB_QUERY_AGGREGATE_TYPED_AGGREGATOR_H_
#define DQUOB_QUERY_AGGREGATE_TYPED_AGGREGATOR_H_

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "query/aggregate/aggregator.h"

namespace dquob::aggregate {

// Makes an Aggregator of a `Logic`, which is constructed from the Call and has a `State`, a
// `kGrowth`, and Update, Merge and Finish on that state. Finish gives the one result. A State that
// grows has ExtraBytes.
template <typename Logic>
class TypedAggregator final : public Aggregator {
 public:
  explicit TypedAggregator(const Call& call) : logic_(call), slot_(call.slots[0]) {}

  size_t state_bytes() const override { return sizeof(State); }
  Growth growth() const override { return Logic::kGrowth; }

  void Init(void* state) const override { new (state) State(); }
  void Update(void* state, const Contribution& row) override { logic_.Update(As(state), row); }
  void Merge(void* state, const void* later) override {
    logic_.Merge(As(state), *static_cast<const State*>(later));
  }
  void Finish(void* state, Results& results) override {
    results.values[slot_] = logic_.Finish(As(state), results);
  }
  void Destroy(void* state) const override { As(state).~State(); }
  size_t ExtraBytes(const void* state) const override {
    if constexpr (Logic::kGrowth == Growth::kNone) {
      return 0;
    } else {
      return static_cast<const State*>(state)->ExtraBytes();
    }
  }

 private:
  using State = typename Logic::State;

  static State& As(void* state) { return *static_cast<State*>(state); }

  Logic logic_;
  size_t slot_;
};

template <typename Logic>
std::unique_ptr<Aggregator> MakeTyped(const Call& call) {
  return std::make_unique<TypedAggregator<Logic>>(call);
}

using Growth = Aggregator::Growth;

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_TYPED_AGGREGATOR_H_
