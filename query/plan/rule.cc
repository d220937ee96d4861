#include "query/plan/rule.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "base/names.h"
#include "base/option_names.h"
#include "base/status.h"
#include "query/expr/bind.h"
#include "query/operators/actions.h"
#include "query/plan/sharing.h"
#include "query/registry.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"

namespace dquob {
namespace {

// The first of `names` that `others` lacks, in any case; null if there is none.
const ast::Name* FirstMissing(std::span<const ast::Name> names, std::span<const ast::Name> others) {
  absl::flat_hash_set<std::string> known;
  for (const ast::Name& other : others) known.insert(absl::AsciiStrToLower(other.text));
  for (const ast::Name& name : names) {
    if (!known.contains(absl::AsciiStrToLower(name.text))) return &name;
  }
  return nullptr;
}

absl::Status UnknownAction(const std::string& name, const Registry* registry) {
  std::string hint = registry == nullptr ? "" : Suggestion(name, registry->ActionNames());
  if (registry != nullptr && registry->FindFunction(name)) {
    hint = "; that is a function, to be called in an expression";
  } else if (hint.empty()) {
    hint = Cat("; register it, or put its plug-in in the folder given by ",
               OptionName(OptionId::kActions));
  }
  return absl::UnimplementedError(Cat("this node has no action '", name, "'", hint));
}

absl::StatusOr<CallStep> BindCall(const ast::Action& call, const Schema& input,
                                  const PlanContext& context) {
  const Registry* registry = context.options.registry;
  const std::shared_ptr<const Action> action =
      registry == nullptr ? nullptr : registry->FindAction(call.name.text);
  if (!action) return context.source.At(call.name.span, UnknownAction(call.name.text, registry));

  CallStep step;
  for (const ast::Expr& argument : call.arguments) {
    DQUOB_ASSIGN_OR_RETURN(step.arguments.emplace_back(),
                           expr::BindConstant(argument, context.scope));
  }
  absl::StatusOr<Action::Bound> bound = action->bind(input, step.arguments);
  // Whatever code the action chose, it is the request that is refused.
  if (!bound.ok()) return context.source.Error(call.name.span, bound.status().message());
  step.bound = *std::move(bound);
  ShareCall(*action, input, context.options, step);
  return step;
}

absl::StatusOr<std::string> FindSwitched(const ast::Name& name, const PlanContext& context) {
  const Definitions& definitions = context.definitions;
  if (const std::optional<size_t> position = definitions.Find(name.text)) {
    return definitions.NameAt(*position);
  }
  if (context.options.check_switch) {
    DQUOB_RETURN_IF_ERROR(context.source.At(
        name.span, definitions.Suggesting(name.text, context.options.check_switch(name.text))));
  }
  return name.text;
}

}  // namespace

absl::Status CheckOnList(const ast::Statement& statement, const Source& source) {
  if (statement.on.empty()) return absl::OkStatus();
  std::vector<ast::Name> read;
  std::vector<std::string> spellings;
  for (const ast::Input* input : ChannelInputs(statement.query)) {
    read.push_back(input->channel);
    spellings.push_back(input->channel.text);
  }
  if (const ast::Name* unread = FirstMissing(statement.on, read)) {
    return source.Error(unread->span, "ON names '", unread->text, "', which no FROM reads",
                        Suggestion(unread->text, spellings));
  }
  if (const ast::Name* unlisted = FirstMissing(read, statement.on)) {
    return source.Error(unlisted->span, "ON does not name '", unlisted->text,
                        "'; add it, or leave ON out");
  }
  return absl::OkStatus();
}

absl::Status PlanActions(std::span<const ast::Action> actions, const PlanContext& context,
                         CompiledRule& rule) {
  if (actions.empty()) return absl::OkStatus();
  if (actions.size() > kMaxActions) {
    return context.source.At(
        actions[kMaxActions].name.span,
        absl::ResourceExhaustedError(Cat("this passes the limit of ", kMaxActions, " actions")));
  }
  std::vector<ActionStep> steps;
  for (const ast::Action& action : actions) {
    if (action.kind == ast::Action::Kind::kFunc) {
      DQUOB_ASSIGN_OR_RETURN(CallStep call, BindCall(action, rule.output.schema, context));
      // An action may change any field, so none is known to match the envelope any more.
      rule.output = {.schema = call.bound.output, .no_time = rule.output.no_time};
      rule.pure &= context.options.registry->FindAction(action.name.text)->pure;
      steps.emplace_back(std::move(call));
    } else {
      DQUOB_ASSIGN_OR_RETURN(std::string name, FindSwitched(action.name, context));
      if (std::ranges::count(rule.switches, name) == 0) rule.switches.push_back(name);
      steps.emplace_back(SwitchStep{std::move(name), action.kind == ast::Action::Kind::kEnable});
    }
    rule.steps.push_back("then " + Print(action));
  }
  rule.multiplies = true;
  rule.filter = MakeActions(std::move(rule.filter), std::move(steps));
  return absl::OkStatus();
}

}  // namespace dquob
