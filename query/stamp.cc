#include "query/stamp.h"

#include <memory>
#include <span>
#include <string>
#include <utility>

#include "query/expr/bind.h"
#include "query/expr/casts.h"
#include "query/expr/compiled.h"
#include "query/expr/field_filter.h"
#include "query/syntax/parser.h"
#include "schemas/access.h"
#include "schemas/timestamp.h"

namespace dquob {
namespace {

class CompiledStamp final : public Stamp {
 public:
  CompiledStamp(const expr::NodePtr& value, std::string field, bool is_integer)
      : values_(std::span(&value, 1)),
        field_(std::move(field)),
        is_integer_(is_integer),
        needs_vectors_(expr::DependsOnVectors(*value)),
        plain_(expr::RootScalar::Of(*value)) {}

  std::optional<int64_t> Of(const uint8_t* record) override {
    if (plain_ && plain_->type == BaseType::kInt64) {
      if (const uint8_t* at = FieldAt(Follow(record), plain_->slot)) {
        const auto value = Load<int64_t>(at + plain_->offset);
        if (value != kNotATime) return value;
      }
    }
    const expr::RowInput input{.record = record};
    const std::span<const expr::Value> result = values_.Evaluate({.inputs = {&input, 1}});
    if (result.empty() || result[0].null()) return std::nullopt;
    return result[0].integer();
  }

  std::string field() const override { return field_; }
  bool is_integer() const override { return is_integer_; }
  bool needs_vectors() const override { return needs_vectors_; }

 private:
  expr::Values values_;
  std::string field_;
  bool is_integer_;
  bool needs_vectors_;
  std::optional<expr::RootScalar> plain_;  // Set if it is just a field.
};

const expr::Node* FindEnvelope(const expr::Node& node) {
  if (node.op >= expr::Op::kTime && node.op <= expr::Op::kSource) return &node;
  for (const expr::NodePtr& child : node.children) {
    if (const expr::Node* found = FindEnvelope(*child)) return found;
  }
  return nullptr;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Stamp>> Stamp::Compile(std::string_view expression,
                                                      std::string_view origin,
                                                      const Schema& schema) {
  const Source source{std::string(origin), std::string(expression)};
  DQUOB_ASSIGN_OR_RETURN(const ast::Expr syntax, ParseExpression(source));
  const expr::Scope scope{.source = &source,
                          .inputs = {{.channel = {.name = schema.name(), .schema = schema}}}};
  DQUOB_ASSIGN_OR_RETURN(const expr::NodePtr value, expr::BindValue(syntax, scope));
  if (const expr::Node* envelope = FindEnvelope(*value)) {
    return source.Error(envelope->span, "the envelope is not known yet; use the event's fields");
  }
  const expr::Kind kind = value->kind();
  if (!IsIntegral(kind) && !IsTemporal(kind) && kind != expr::Kind::kNull) {
    std::string_view fix;
    if (IsFloating(kind)) fix = "; for seconds since 1970, use to_timestamp(...)";
    if (kind == expr::Kind::kText) fix = "; use CAST(... AS TIMESTAMP) or strptime(..., format)";
    return source.Error(syntax.span, "this must be a timestamp or an integer, but is ",
                        value->type.Describe(), fix);
  }
  return std::make_unique<CompiledStamp>(expr::MakeConversion(value, expr::Kind::kInt),
                                         expr::PathOf(*value), IsIntegral(kind));
}

}  // namespace dquob
