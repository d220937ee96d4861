#include "query/push/trim.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/expr/cuts.h"
#include "query/operators/inner_emitter.h"
#include "query/push/weigh.h"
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
  // `uncut` has `columns`, and those of `cuts`.
  Trim(std::unique_ptr<Filter> inner, Schema schema, const std::set<std::string>& columns,
       std::vector<expr::BoundCut> cuts, const std::set<std::string>& uncut)
      : inner_(std::move(inner)),
        schema_(std::move(schema)),
        with_cuts_(PlanTrim(schema_, columns)),
        without_cuts_(PlanTrim(schema_, uncut)) {
    std::ranges::set_difference(without_cuts_.copied, with_cuts_.copied,
                                std::back_inserter(spared_));
    if (!spared_.empty()) cuts_.emplace(std::move(cuts));
  }

  void Consume(size_t input, Item item, Emitter& out) override {
    InnerEmitter trimming(out, [&](Item result) {
      if (Event* event = result.event()) Shrink(*event);
      out.Emit(std::move(result));
    });
    if (inner_ == nullptr) return trimming.Emit(std::move(item));
    inner_->Consume(input, std::move(item), trimming);
  }

  void HeardIdle(size_t input, Instant when) override {
    if (inner_) inner_->HeardIdle(input, when);
  }

 private:
  void Shrink(Event& event) {
    const Bytes bytes = event.record.bytes();
    // On a relay, an event with an annex may lack the columns of the cuts.
    const bool has_columns = expr::Annex(bytes.data()).empty();
    const std::optional<size_t> annex = cuts_ ? cuts_->Compute(event) : std::nullopt;
    const bool is_cut =
        annex && *annex < bytes.size() &&
        (!has_columns || Outweighs(ModelOf(schema_), spared_, Follow(bytes.data()), *annex));
    if (!is_cut && !has_columns && cuts_) return;
    if (!is_cut && !without_cuts_.saves) return;
    absl::StatusOr<Record> trimmed = Copy(is_cut ? with_cuts_ : without_cuts_, bytes);
    if (trimmed.ok() && is_cut) trimmed = cuts_->Attach(*trimmed);
    // A copy repeats the parts that the original shares, and the original serves just as well.
    if (trimmed.ok() && trimmed->bytes().size() < bytes.size()) event.record = *std::move(trimmed);
  }

  absl::StatusOr<Record> Copy(const TrimPlan& plan, Bytes record) {
    const SchemaModel& model = ModelOf(schema_);
    const uint8_t* root = Follow(record.data());
    builder_.Clear();
    const Builder::Table table = builder_.StartTable();
    for (const Field* field : plan.copied) copier_.AddField(model, *field, root);
    for (const Field* field : plan.emptied) builder_.AddRef(field->offset, Empty(field->type));
    return builder_.FinishRecord(builder_.EndTable(table), schema_);
  }

  Ref Empty(const Type& type) {
    if (type.base == BaseType::kString) return builder_.String("");
    const size_t alignment = InlineAlignment(ModelOf(schema_), type.ElementType());
    return builder_.UninitializedVector(0, 1, alignment).ref;
  }

  const std::unique_ptr<Filter> inner_;
  const Schema schema_;
  const TrimPlan with_cuts_;
  const TrimPlan without_cuts_;
  std::vector<const Field*> spared_;  // What only the second of those copies.
  std::optional<expr::AnnexWriter> cuts_;
  Builder builder_;
  Copier copier_{builder_};
};

}  // namespace

bool TrimsAnything(const Schema& schema, const std::set<std::string>& columns) {
  return PlanTrim(schema, columns).saves;
}

absl::Status TrimResults(const Script& script, std::set<std::string> columns,
                         const std::set<Cut>& cuts, CompiledRule& rule) {
  if (!script.SelectAllCondition()) {
    return Invalid("columns can be left out only of a SELECT * from one channel");
  }
  const Schema& schema = rule.output.schema;
  std::set<Cut> computed;
  std::vector<expr::BoundCut> bound;
  std::set<std::string> uncut = columns;
  for (const Cut& cut : cuts) {
    uncut.insert(cut.columns.begin(), cut.columns.end());
    if (std::optional<expr::BoundCut> own = expr::BindCut(cut, schema)) {
      computed.insert(cut);
      bound.push_back(*std::move(own));
    } else {
      columns.insert(cut.columns.begin(), cut.columns.end());
    }
  }
  Need& need = rule.inputs[0].need;
  need.whole = false;
  need.columns.insert(columns.begin(), columns.end());
  need.cuts.insert(computed.begin(), computed.end());
  if (!computed.empty()) rule.steps.push_back("compute " + DescribeCuts(computed));
  const std::string rest = computed.empty() ? "the envelope" : "what was computed";
  rule.steps.push_back(Cat("keep only ", absl::StrJoin(columns, ", "),
                           columns.empty()    ? rest
                           : computed.empty() ? ""
                                              : " and " + rest));
  rule.filter =
      std::make_unique<Trim>(std::move(rule.filter), schema, columns, std::move(bound), uncut);
  return absl::OkStatus();
}

std::string DescribeCuts(const std::set<Cut>& cuts) {
  return absl::StrJoin(cuts, ", ", [](std::string* out, const Cut& cut) { *out += cut.text; });
}

}  // namespace dquob
