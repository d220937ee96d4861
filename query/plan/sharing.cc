#include "query/plan/sharing.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "query/registry.h"
#include "query/share/shared_work.h"
#include "query/share/signature.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"

namespace dquob {
namespace {

std::string Edition(const CompileOptions& options, const std::vector<std::string>& calls) {
  return options.registry != nullptr ? Cat(options.registry->EditionOf(calls)) : "";
}

}  // namespace

void ShareSelect(const logical::Node& select, std::span<const expr::Term> where,
                 const CompileOptions& options, bool carries, CompiledRule& rule) {
  const logical::Node& input = *select.Source().inputs[0];
  if (options.shared_work == nullptr || rule.filter == nullptr || !select.properties.pure ||
      input.As<logical::Scan>() == nullptr) {
    return;
  }
  std::string signature =
      Cat("select ", input.type.schema.fingerprint(), " ", select.type.schema.fingerprint(), " ");
  Sign(input.type.name, signature);
  // Only one of the two ways takes an annex's word for a value, or hands it on.
  Sign(Cat(options.reads_other_nodes ? "reads " : "", carries ? "carries" : ""), signature);
  // If the predicate tests all of WHERE, selects that differ only there do the same with an event.
  ast::Select syntax = *select.Source().As<logical::Rows>()->syntax;
  if (where.empty()) syntax.where.reset();
  Sign(Print(syntax), signature);
  Sign(expr::TextOf(where), signature);
  std::vector<std::string> calls;
  std::vector<std::string> parameters;
  ForEachExpr(syntax, [&](const ast::Expr& whole) {
    AddNames(whole, ast::Kind::kCall, calls);
    AddNames(whole, ast::Kind::kParameter, parameters);
  });
  Sign(Edition(options, calls), signature);
  for (const auto& [name, value] : options.parameters) {
    const auto is_it = [&, &own = name](const std::string& used) {
      return absl::EqualsIgnoreCase(used, own);
    };
    if (std::ranges::none_of(parameters, is_it)) continue;
    Sign(name, signature);
    SignValue(value, signature);
  }
  rule.filter = options.shared_work->Share(signature, std::move(rule.filter));
}

void ShareCall(const Action& action, const Schema& input, const CompileOptions& options,
               CallStep& step) {
  if (options.shared_work == nullptr || !action.pure) return;
  std::string signature = Cat("action ", input.fingerprint(), " ");
  Sign(action.name, signature);
  Sign(Edition(options, {action.name}), signature);
  for (const Parameter& argument : step.arguments) SignValue(argument, signature);
  step.bound = options.shared_work->Share(signature, std::move(step.bound));
}

}  // namespace dquob
