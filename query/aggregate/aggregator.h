#ifndef DQUOB_QUERY_AGGREGATE_AGGREGATOR_H_
#define DQUOB_QUERY_AGGREGATE_AGGREGATOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "dquob/item.h"
#include "query/aggregate/call.h"
#include "query/expr/value.h"

namespace dquob::aggregate {

// One row, as an aggregate takes it.
struct Contribution {
  std::span<const Event* const> events;  // As for a RowSink.
  const expr::Value* inputs = nullptr;   // The values of Call::Inputs.
  uint64_t arrival =
      0;  // Rises from row to row, so that merged states keep the order of their rows.
};

// Where results go. Each stays valid until its state changes or Clear is called.
struct Results {
  void Clear() {
    anchors.clear();
    owned.clear();
  }

  std::vector<expr::Value> values;  // By slot.
  std::vector<Event> anchors;       // The records in which tables and vectors lie.
  std::vector<std::shared_ptr<void>> owned;
};

// How one call turns rows into its result. The caller owns the states, which cannot be moved and
// are aligned for any type. Aggregators of the same call, bound with other values of its
// parameters, can take over one another's states. One thread uses it at a time.
class Aggregator {
 public:
  enum class Growth : uint8_t {
    kNone,      // ExtraBytes is 0.
    kBounded,   // It holds at most one row.
    kWithRows,  // It holds more as rows come.
  };

  virtual ~Aggregator() = default;

  virtual size_t state_bytes() const = 0;
  virtual Growth growth() const = 0;

  // Makes the state of no rows.
  virtual void Init(void* state) const = 0;
  virtual void Update(void* state, const Contribution& row) = 0;
  // Adds the rows of `later`, as if they had come after those of `state`.
  virtual void Merge(void* state, const void* later) = 0;
  // Sets the call's slots. The state may take more rows afterwards.
  virtual void Finish(void* state, Results& results) = 0;
  virtual void Destroy(void* state) const = 0;
  // What the state holds outside itself.
  virtual size_t ExtraBytes(const void* state) const = 0;
};

std::unique_ptr<Aggregator> MakeAggregator(const Call& call);

// The families of MakeAggregator, which pay no heed to `filter` and `distinct`.
std::unique_ptr<Aggregator> MakeTotal(const Call& call);
std::unique_ptr<Aggregator> MakeSpread(const Call& call);
std::unique_ptr<Aggregator> MakePick(const Call& call);
std::unique_ptr<Aggregator> MakeQuantile(const Call& call);
std::unique_ptr<Aggregator> MakeSketch(const Call& call);
std::unique_ptr<Aggregator> MakeCollection(const Call& call);
std::unique_ptr<Aggregator> MakeArrayTotal(const Call& call);
std::unique_ptr<Aggregator> MakeAssembly(const Call& call);

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_AGGREGATOR_H_
