#include "query/plan/sharing.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/registry.h"
#include "query/share/shared_work.h"
#include "query/share/signature.h"
#include "query/syntax/printer.h"

namespace dquob {
namespace {

std::string Edition(const CompileOptions& options, std::string_view text) {
  return options.registry != nullptr ? Cat(options.registry->EditionOf(text)) : "";
}

}  // namespace

void ShareSelect(const BoundSelect& select, CompiledRule& rule) {
  const CompileOptions& options = *select.options;
  const auto is_pure_term = [](const expr::Term& term) { return term.facts().pure; };
  const auto is_pure = [](const expr::Column& column) { return column.value->facts.pure; };
  if (options.shared_work == nullptr || rule.filter == nullptr ||
      !std::ranges::all_of(select.where, is_pure_term) ||
      !std::ranges::all_of(select.columns, is_pure)) {
    return;
  }
  const ChannelType& input = select.scope.inputs[0].channel;
  std::string signature =
      Cat("select ", input.schema.fingerprint(), " ", rule.output.schema.fingerprint(), " ");
  Sign(input.name, signature);
  // If the predicate tests all of WHERE, selects that differ only there do the same with an event.
  ast::Select syntax = *select.syntax;
  if (select.where.empty()) syntax.where.reset();
  const std::string text = Print(syntax);
  Sign(text, signature);
  Sign(Edition(options, text), signature);
  Sign(expr::TextOf(select.where), signature);
  // To sign a value that is not used would only be to share less.
  const std::string lower_text = absl::AsciiStrToLower(text);
  for (const auto& [name, value] : options.parameters) {
    if (lower_text.find(Cat("$", absl::AsciiStrToLower(name))) == std::string::npos) continue;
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
  Sign(Edition(options, action.name), signature);
  for (const Parameter& argument : step.arguments) SignValue(argument, signature);
  step.bound = options.shared_work->Share(signature, std::move(step.bound));
}

}  // namespace dquob
