#ifndef DQUOB_QUERY_EXPR_ASSEMBLER_H_
#define DQUOB_QUERY_EXPR_ASSEMBLER_H_

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "query/expr/field_filter.h"
#include "query/expr/program.h"
#include "query/expr/step.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// Turns trees into the steps of a Program. It works from the end backwards, so that the successors
// of a step exist before it does: each method is told where to go next, and gives where to start.
class Assembler {
 public:
  explicit Assembler(Program& program);

  // Call one of these, once.
  void AssembleCondition(const Node& condition);
  void AssembleValues(std::span<const NodePtr> values);

 private:
  using Label = size_t;  // Into `drafts_`.
  static constexpr Label kReject = 0;
  static constexpr Label kAccept = 1;

  struct Exits {
    Label yes = kReject;
    Label no = kReject;
    Label null = kReject;
    Label absent = kReject;
  };
  struct Draft {
    Step step;
    Exits exits;
  };

  // Goes to `yes` if `condition` is `truth`, and to `no` if it is the opposite or NULL.
  Label Test(const Node& condition, bool truth, Label yes, Label no);
  Label TestJunction(const Node& junction, bool truth, Label yes, Label no);
  Label TestField(const FieldFilter& filter, Label yes, Label no);
  Label TestRemainder(const RemainderFilter& filter, Exits exits);
  // Goes to one of three ways by the value of `node`.
  Label Branch(const Node& node, Exits exits);

  // Puts the value of `node` in `result`.
  Label Compute(const Node& node, Value* result, Label next);
  Label ComputeJunction(const Node& junction, Value* result, Label next);
  Label ComputeChoice(const Node& choice, Value* result, Label next);
  Label CallKernel(const Node& node, Action action, Value* result, Exits exits);
  Label Set(Value* result, Value constant, Label next);

  // Where the value of `node` is without any step being run; null if there is no such place.
  const Value* Place(const Node& node);
  Value* NewRegister() { return &program_.registers_.emplace_back(); }
  Value* Local(size_t index);

  Label Add(const Step& step, Exits exits);
  void Link(Label entry);

  Program& program_;
  std::vector<Draft> drafts_;
  std::map<size_t, Value*> locals_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ASSEMBLER_H_
