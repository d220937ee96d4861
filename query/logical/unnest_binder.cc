#include "query/logical/unnest_binder.h"

#include <utility>

#include "base/status.h"
#include "query/expr/call_names.h"
#include "query/expr/optimiser.h"
#include "query/expr/paths.h"
#include "query/syntax/printer.h"

namespace dquob::logical {

UnnestBinder::UnnestBinder(const expr::Scope& outer, std::vector<expr::Kind>& slots)
    : binder_(outer), scope_(outer), slots_(slots) {
  scope_.intercept = [this, &outer](const ast::Expr& syntax) {
    const bool unnests = expr::RoleOf(syntax, outer.registry) == expr::CallRole::kUnnest;
    return unnests ? Add(syntax) : outer.intercept(syntax);
  };
}

expr::Bound UnnestBinder::Add(const ast::Expr& syntax) {
  if (syntax.kind != ast::Kind::kCall || syntax.children.size() != 1 || syntax.integer != 0) {
    return scope_.source->Error(syntax.span, "unnest() takes one vector, and nothing else");
  }
  const std::string text = Print(syntax.children[0]);
  if (const auto known = elements_.find(text); known != elements_.end()) return known->second;
  DQUOB_ASSIGN_OR_RETURN(const expr::NodePtr sequence, binder_.BindValue(syntax.children[0]));
  if (!IsSequence(sequence->kind())) {
    return scope_.source->Error(syntax.children[0].span, "unnest() needs a vector, but this is ",
                                sequence->type.Describe());
  }
  UnnestPlan& plan = unnest_.plan;
  if (plan.calls.empty()) {
    plan.position_slot = slots_.size();
    slots_.push_back(expr::Kind::kInt);
  }
  const size_t slot = slots_.size();
  const bool is_array = sequence->kind() == expr::Kind::kArray;
  const expr::NodePtr supplied =
      MakeSupplied(slot, is_array ? sequence->type.element() : sequence->type, syntax.span);
  slots_.push_back(supplied->kind());
  plan.calls.push_back({scope_.optimise ? expr::Optimise(sequence) : sequence, slot});
  unnest_.text += Cat(unnest_.text.empty() ? "unnest " : ", ", text);
  const expr::NodePtr position =
      MakeSupplied(plan.position_slot, expr::ValueType::Of(expr::Kind::kInt));
  return elements_[text] = is_array ? supplied : MakeElement(supplied, position, syntax.span);
}

std::optional<Unnest> UnnestBinder::Finish() {
  if (unnest_.plan.calls.empty()) return std::nullopt;
  unnest_.plan.slots = slots_.size();
  return std::move(unnest_);
}

}  // namespace dquob::logical
