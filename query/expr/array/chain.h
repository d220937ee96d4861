// Elementwise operations that feed one another, computed together a block at a time. Their
// intermediate results stay in the cache, and only the last becomes an array.
#ifndef DQUOB_QUERY_EXPR_ARRAY_CHAIN_H_
#define DQUOB_QUERY_EXPR_ARRAY_CHAIN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "query/expr/array/array.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/elementwise.h"

namespace dquob::expr {

// One operation of a chain. The chain's node has the other operands as its children, in the order
// in which a walk of this tree meets them.
struct Link {
  struct Input {
    std::shared_ptr<const Link> link;  // Null for the node's next child.
    bool holds_times = false;
  };

  Elementwise how;
  std::vector<Input> inputs;
  size_t size = 1;      // The links in the tree.
  bool costly = false;  // Whether any of them takes one element at a time.
};

// A slot is room for one block of any type.
struct ChainPlan {
  struct Leaf {
    size_t child = 0;
    size_t slot = 0;
    BaseType type = BaseType::kNone;
    // A scalar is converted once, and then fills its slot.
    BaseType lane = BaseType::kNone;
    LaneConversion conversion;
  };

  struct Operand {
    size_t slot = 0;
    BaseType type = BaseType::kNone;  // An integer may be held narrower than its array would be.
    std::optional<size_t> scalar;     // The child, if it is no array.
    bool holds_times = false;
    LaneConversion conversion;
    size_t converted_slot = 0;
  };

  struct Step {
    const Elementwise* how = nullptr;  // Null if `kernel` has every result.
    BlockKernel kernel = nullptr;
    ChoiceKernel choice = nullptr;
    std::vector<Operand> operands;
    size_t slot = 0;
  };

  std::shared_ptr<const Link> root;
  std::vector<Leaf> arrays;
  std::vector<Leaf> scalars;
  std::vector<Step> steps;  // The last gives the result.
  size_t slots = 0;
  size_t element_size = 0;  // Of the result.
  bool has_every_result = true;
  // Whether it is one step that needs no room, and so may take contiguous arrays whole.
  bool needs_no_blocks = false;
};

ChainPlan PlanChain(std::shared_ptr<const Link> root, const Nodes& children);

// Computes one chain, for one thread at a time. It is the Array that describes the result.
class ChainRunner : public Array {
 public:
  // Takes the operands of `call`, which must outlive Compute, and sets the result's shape. False,
  // with a warning, if their shapes disagree.
  bool Start(const Call& call);
  // False if an element has no result, or the evaluation has failed.
  bool Compute(uint8_t* out);

 private:
  void SpreadScalars(size_t count);
  size_t RunWhole(size_t count, uint8_t* out);
  void ReadArrays(size_t count);
  bool RunKernel(const ChainPlan::Step& step, size_t count, uint8_t* out);
  bool RunForm(size_t step, size_t count, uint8_t* out);
  uint8_t* Room(size_t slot) const { return room_ + slot * kBlock * sizeof(uint64_t); }

  Call call_;
  const ChainPlan* plan_ = nullptr;
  uint8_t* room_ = nullptr;
  std::vector<Cursor> cursors_;         // For ChainPlan::arrays.
  std::vector<const uint8_t*> blocks_;  // By slot. Null for a scalar that its lane cannot hold.
  std::vector<std::optional<ScalarForm::Runner>> forms_;  // By step.
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_CHAIN_H_
