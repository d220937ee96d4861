#include "query/logical/partition_key.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "query/expr/bind.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"

namespace dquob::logical {
namespace {

bool ReadsEnvelope(const expr::Node& node) {
  return (node.op >= expr::Op::kTime && node.op <= expr::Op::kSource) ||
         std::ranges::any_of(node.children,
                             [](const auto& child) { return ReadsEnvelope(*child); });
}

}  // namespace

absl::StatusOr<Key> BindKey(std::string_view expression, const ChannelType& channel) {
  const Source source{"partition key", std::string(expression)};
  DQUOB_ASSIGN_OR_RETURN(const ast::Expr syntax, ParseExpression(source));
  const expr::Scope scope{.source = &source,
                          .inputs = {{.alias = channel.name, .channel = channel}},
                          .optimise = false};
  DQUOB_ASSIGN_OR_RETURN(expr::NodePtr key, expr::BindValue(syntax, scope));
  if (!IsComparable(key->kind())) {
    return source.Error(syntax.span, "this must be a number, text, enum or time, but is ",
                        key->type.Describe());
  }
  if (key->facts.inputs == 0 || ReadsEnvelope(*key) || !key->facts.pure) {
    return source.Error(syntax.span, "this must depend on the fields of '", channel.name,
                        "', and on nothing else");
  }
  std::string path = expr::PathOf(*key);
  return Key{key, path.empty() ? Print(syntax) : std::move(path)};
}

}  // namespace dquob::logical
