#include "query/cautions.h"

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/expr/call_names.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"

namespace dquob {
namespace {

bool CoversRowsSoFar(const ast::Expr& syntax) {
  if (syntax.kind != ast::Kind::kOver || !syntax.children[2].children.empty() ||
      syntax.children[3].kind == ast::Kind::kFrame) {
    return false;
  }
  const ast::Expr& call = expr::BareCall(syntax);
  const std::string name = absl::AsciiStrToLower(call.text);
  // The last value that is known so far is meant to fill gaps, and the first is the first of all.
  if (name == "last_value") return call.integer == 0;
  return name != "first" && expr::RoleOf(call, nullptr) == expr::CallRole::kAggregate;
}

}  // namespace

std::vector<std::string> CautionsOf(const Script& script, size_t statement) {
  constexpr size_t kMostCautions = 3;
  std::vector<std::string> cautions;
  const auto look = [&](const ast::Expr& part) {
    if (cautions.size() < kMostCautions && CoversRowsSoFar(part)) {
      cautions.push_back(Cat(
          Print(part),
          " covers the rows so far. Write ROWS UNBOUNDED PRECEDING to say so, or ROWS ",
          "BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING to wait for the whole partition"));
    }
    return false;
  };
  for (const ast::Select* select : AllSelects(script.tree().statements[statement].query)) {
    ForEachExpr(*select, [&](const ast::Expr& whole) { AnyPart(whole, look); });
  }
  return cautions;
}

std::vector<std::string> CautionsOf(const Script& script) {
  std::vector<std::string> all;
  for (size_t i = 0; i < script.statements().size(); ++i) {
    for (std::string& caution : CautionsOf(script, i)) all.push_back(std::move(caution));
  }
  return all;
}

}  // namespace dquob
