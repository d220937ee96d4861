#include "query/push/trim.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/operators/inner_emitter.h"
#include "schemas/access.h"
#include "schemas/builder.h"
#include "schemas/copy.h"

namespace dquob {
namespace {

bool HoldsUnions(const Field& field) {
  return field.type.base == BaseType::kUnion || field.type.element == BaseType::kUnion;
}

struct TrimPlan {
  std::vector<const Field*> copied;
  std::vector<const Field*> emptied;  // Required, so they cannot be absent.
  bool saves = false;
};

TrimPlan PlanTrim(const Schema& schema, const std::set<std::string>& columns) {
  const std::vector<Field>& fields = ModelOf(schema).root_table().fields;
  TrimPlan plan;
  for (size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields[i];
    if (field.deprecated) continue;
    // A union and its tag go together, but a binary schema may have a tag on its own.
    const bool is_tag = i + 1 < fields.size() && HoldsUnions(fields[i + 1]);
    const bool is_union = HoldsUnions(field);
    const Field& partner = fields[is_tag ? i + 1 : i - (is_union ? 1 : 0)];
    const bool is_wanted = columns.contains(field.name) || columns.contains(partner.name);
    const bool can_be_empty =
        !is_tag && !is_union && field.nested_root < 0 &&
        (field.type.base == BaseType::kString || field.type.base == BaseType::kVector);
    if (is_wanted || ((field.required || partner.required) && !can_be_empty)) {
      plan.copied.push_back(&field);
      continue;
    }
    if (field.required) plan.emptied.push_back(&field);
    plan.saves = true;
  }
  return plan;
}

// Trims the results of a stateless filter, or with none its input.
class Trim final : public Filter {
 public:
  Trim(std::unique_ptr<Filter> inner, Schema schema, const std::set<std::string>& columns)
      : inner_(std::move(inner)), schema_(std::move(schema)), plan_(PlanTrim(schema_, columns)) {}

  void Consume(size_t input, Item item, Emitter& out) override {
    InnerEmitter trimming(out, [&](Item result) {
      if (Event* event = result.event()) Shrink(event->record);
      out.Emit(std::move(result));
    });
    if (inner_ == nullptr) return trimming.Emit(std::move(item));
    inner_->Consume(input, std::move(item), trimming);
  }

  void HeardIdle(size_t input, Instant when) override {
    if (inner_) inner_->HeardIdle(input, when);
  }

 private:
  void Shrink(Record& record) {
    const SchemaModel& model = ModelOf(schema_);
    const uint8_t* root = Follow(record.bytes().data());
    builder_.Clear();
    const Builder::Table table = builder_.StartTable();
    for (const Field* field : plan_.copied) copier_.AddField(model, *field, root);
    for (const Field* field : plan_.emptied) builder_.AddRef(field->offset, Empty(field->type));
    absl::StatusOr<Record> trimmed = builder_.FinishRecord(builder_.EndTable(table), schema_);
    // A copy repeats the parts that the original shares, and the original serves just as well.
    if (trimmed.ok() && trimmed->bytes().size() < record.bytes().size()) {
      record = *std::move(trimmed);
    }
  }

  Ref Empty(const Type& type) {
    if (type.base == BaseType::kString) return builder_.String("");
    const size_t alignment = InlineAlignment(ModelOf(schema_), type.ElementType());
    return builder_.UninitializedVector(0, 1, alignment).ref;
  }

  const std::unique_ptr<Filter> inner_;
  const Schema schema_;
  const TrimPlan plan_;
  Builder builder_;
  Copier copier_{builder_};
};

}  // namespace

bool TrimsAnything(const Schema& schema, const std::set<std::string>& columns) {
  return PlanTrim(schema, columns).saves;
}

absl::Status TrimResults(const Script& script, const std::set<std::string>& columns,
                         CompiledRule& rule) {
  if (!script.SelectAllCondition()) {
    return Invalid("columns can be left out only of a SELECT * from one channel");
  }
  Need& need = rule.inputs[0].need;
  need.whole = false;
  need.columns.insert(columns.begin(), columns.end());
  rule.steps.push_back(columns.empty() ? "keep only the envelope"
                                       : "keep only " + absl::StrJoin(columns, ", "));
  rule.filter = std::make_unique<Trim>(std::move(rule.filter), rule.output.schema, columns);
  return absl::OkStatus();
}

}  // namespace dquob
