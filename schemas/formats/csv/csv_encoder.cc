#include "schemas/formats/csv/csv_encoder.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/limits.h"
#include "base/status.h"
#include "schemas/formats/csv/csv_cells.h"
#include "schemas/formats/csv/csv_numbers.h"
#include "schemas/formats/text/numbers.h"
#include "schemas/formats/text/pipe_sample.h"
#include "schemas/formats/text/scalars.h"
#include "schemas/timestamp.h"

namespace dquob::reading {
namespace {

bool IsFlat(const Field& field) {
  return (IsScalar(field.type.base) && field.type.base != BaseType::kUnionTag) ||
         field.type.base == BaseType::kString;
}

absl::Status InColumn(std::string_view name, const absl::Status& status) {
  return Prefixed(Cat("column ", Shown(name)), status);
}

}  // namespace

absl::StatusOr<std::unique_ptr<CsvEncoder>> CsvEncoder::Create(const Schema& schema, bool inferred,
                                                               std::span<const CsvColumn> columns,
                                                               const CsvLayout& layout,
                                                               const InputContext& context) {
  auto encoder = std::make_unique<CsvEncoder>(schema, inferred, layout, context);
  DQUOB_RETURN_IF_ERROR(
      Prefixed(context.Place(std::max<uint64_t>(layout.header_line, 1)), encoder->Bind(columns)));
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field* field = encoder->targets_[i].field;
    if (field != nullptr) DQUOB_RETURN_IF_ERROR(ReportDoubts(columns[i], field->type, context));
  }
  return encoder;
}

CsvEncoder::CsvEncoder(Schema schema, bool inferred, const CsvLayout& layout,
                       const InputContext& context)
    : schema_(std::move(schema)),
      model_(ModelOf(schema_)),
      inferred_(inferred),
      layout_(layout),
      context_(context),
      names_(model_.objects.size()) {}

absl::Status CsvEncoder::Bind(std::span<const CsvColumn> columns) {
  std::vector<std::string_view> in_order;
  for (const Field& field : model_.root_table().fields) {
    if (!field.deprecated) in_order.push_back(field.name);
  }
  const bool by_position = !inferred_ && layout_.header_line == 0;
  const size_t count = columns.size() - static_cast<size_t>(columns.back().unused &&
                                                            columns.size() > in_order.size());
  if (by_position && count != in_order.size()) {
    return Invalid("there is no header, and the rows have ", count, " cells where ", schema_.name(),
                   " has ", in_order.size(), " fields; add a header, or give --header");
  }

  DateOrder date_order = context_.options.date_order;
  for (size_t i = 0; i < columns.size(); ++i) {
    const CsvColumn& column = columns[i];
    Target& target = targets_.emplace_back();
    target.name = by_position && i < count ? in_order[i] : column.name;
    target.decimal_mark = column.decimal_mark;
    target.rules = {
        .date_order = column.date_order,
        .inferred = inferred_ && (column.type.timestamp || (!column.declared && !column.padded))};
    target.declared = column.declared;
    if (context_.options.date_order != DateOrder::kDetect) target.rules.date_order = date_order;
    if (date_order == DateOrder::kDetect) date_order = column.date_order;
    if (by_position ? i >= count : column.unused) {
      target.must_be_empty = !context_.options.ignore_extra_fields;
      continue;
    }
    if (inferred_ && column.type.base == BaseType::kNone) {
      target.must_be_empty = target.untyped = true;
      continue;
    }
    DQUOB_ASSIGN_OR_RETURN(target.field, Place(target.name, model_.root, root_, i));
  }
  if (std::ranges::any_of(root_.children, [](const Branch& b) { return !IsFlat(*b.field); })) {
    nested_ = std::make_unique<JsonEncoder>(schema_, ScalarRules{.date_order = date_order},
                                            context_.options.ignore_extra_fields);
  }
  if (nested_ == nullptr && !ListsNumber(context_.options.nulls)) AllowSmallIntegers();
  return CheckOmitted();
}

void CsvEncoder::AllowSmallIntegers() {
  for (Target& target : targets_) {
    if (target.field == nullptr || target.field->type.timestamp) continue;
    const BaseType type = target.field->type.base;
    target.small_integers = IsInteger(type);
    const bool is_signed = type != BaseType::kUint64 && IntegerFits(type, -1);
    const size_t bits = 8 * std::min<size_t>(ScalarSize(type), 4) - static_cast<size_t>(is_signed);
    target.most = (int64_t{1} << bits) - 1;
    target.least = is_signed ? -target.most - 1 : 0;
  }
}

// Finds the field of `object` that `name` leads to, and records the way there below `parent`.
absl::StatusOr<const Field*> CsvEncoder::Place(std::string_view name, int32_t object,
                                               Branch& parent, size_t column) {
  const std::vector<Field>& fields = model_.objects[object].fields;
  std::optional<FieldNames>& names = names_[object];
  if (!names) names.emplace(model_.objects[object], !inferred_);
  std::optional<size_t> index = names->Find(name);
  const size_t dot = index ? std::string_view::npos : name.find('.');
  if (dot != std::string_view::npos) {
    index = names->Find(name.substr(0, dot));
    if (index && (fields[*index].type.base != BaseType::kObject ||
                  std::ranges::count(name, '.') > kMaxStructDepth)) {
      index.reset();
    }
  }
  if (!index && !context_.options.ignore_extra_fields) return names->Unknown(name);
  if (!index || fields[*index].deprecated) return nullptr;

  const Field& field = fields[*index];
  auto branch = inferred_ ? parent.children.end()
                          : std::ranges::find(parent.children, &field, &Branch::field);
  if (branch == parent.children.end()) {
    branch = parent.children.insert(branch, {.field = &field});
  } else if (branch->column || dot == std::string_view::npos) {
    return Invalid("two columns give the field ", Shown(field.name));
  }
  if (dot != std::string_view::npos) {
    return Place(name.substr(dot + 1), field.type.index, *branch, column);
  }
  branch->column = column;
  return &field;
}

absl::Status CsvEncoder::CheckOmitted() const {
  absl::flat_hash_set<const Field*> filled;
  for (const Branch& branch : root_.children) filled.insert(branch.field);
  if (filled.empty() && !inferred_) {
    return Invalid("no column names a field of ", schema_.name(), "; see --header and --delimiter");
  }
  std::string defaulted;
  for (const Field& field : model_.root_table().fields) {
    if (field.deprecated || filled.contains(&field)) continue;
    if (field.required) return Invalid("no column gives the required field ", Shown(field.name));
    if (IsFlat(field) && IsScalar(field.type.base) && !field.optional) {
      defaulted += Cat(defaulted.empty() ? "" : ", ", Shown(field.name));
    }
  }
  if (!defaulted.empty()) {
    context_.Warn(Cat(context_.Place(layout_.header_line), ": no column gives ", defaulted,
                      ", so the schema's default is used"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Bytes> CsvEncoder::Encode(std::span<const Cell> cells) {
  builder_.Clear();
  const Builder::Table table = builder_.StartTable();
  for (size_t i = 0; i < cells.size(); ++i) {
    Target& target = targets_[i];
    int64_t value = 0;
    if (target.small_integers && ParseSmallInteger(cells[i], value) && value >= target.least &&
        value <= target.most) {
      builder_.AddInteger(*target.field, value);
    } else if (const absl::Status status = AddCell(cells[i], target); !status.ok()) {
      const bool guessed = inferred_ && !context_.regular && !target.declared;
      return InColumn(target.name, {status.code(), Cat(status.message(),
                                                       guessed ? InferredEarly(target.name) : "")});
    }
  }
  if (nested_ != nullptr) return EncodeNested(cells);
  return builder_.Finish(builder_.EndTable(table), model_.file_identifier);
}

bool CsvEncoder::IsNull(const Cell& cell, const Field& field) const {
  const std::string_view text = cell.quoted ? Trimmed(cell.text) : cell.text;
  if (IsListed(text, context_.options.nulls)) return true;
  if (field.type.base == BaseType::kString) {
    return cell.text.empty() && (!cell.quoted || layout_.quotes_everything || targets_.size() == 1);
  }
  if (!IsNullMarker(text)) return text.empty();
  // An enum may have a value called NA.
  return !IsScalar(field.type.base) || field.type.index < 0 ||
         !ParseScalar(text, field.type, model_, {}).ok();
}

// `text` with a decimal point and no thousands marks, if it is a number; else as it is.
absl::StatusOr<std::string_view> CsvEncoder::PlainNumber(std::string_view text, Target& target) {
  if (target.field->type.timestamp || target.field->type.index >= 0 ||
      !target.field->hash.empty()) {
    return text;
  }
  // Inference takes (3) for a label, but this field is declared to hold a number.
  if (const std::optional<std::string_view> magnitude = LedgerMagnitude(text)) {
    DQUOB_ASSIGN_OR_RETURN(const std::string_view plain, PlainNumber(*magnitude, target));
    if (!ParseReal(plain, BaseType::kDouble)) return text;
    scratch_ = Cat("-", plain);
    return scratch_;
  }
  if (target.decimal_mark == 0 && text.find_first_of(".,") != std::string_view::npos) {
    const auto reads_with = [&](char mark) {
      const std::optional<std::string_view> plain = Delocalized(text, mark, scratch_);
      return plain && ParseReal(*plain, BaseType::kDouble);
    };
    const bool point = reads_with('.');
    const bool comma = reads_with(',');
    if (!point && !comma) return text;
    if (point && comma) {
      target.decimal_mark = CustomaryMark(text, layout_.delimiter);
      // Among whole numbers between semicolons, 1.000 is as likely to be a thousand.
      const bool is_odd = layout_.delimiter == ';' && target.decimal_mark == '.';
      if (target.decimal_mark == 0 || (is_odd && IsInteger(target.field->type.base))) {
        return Invalid(Shown(text), " ", kAmbiguousNumber);
      }
      if (const std::string doubt = DoubtOfCustomaryMark(text, layout_.delimiter); !doubt.empty()) {
        context_.Warn(Cat(context_.name, ": column ", Shown(target.name), ": ", doubt));
      }
    } else {
      target.decimal_mark = point ? '.' : ',';
    }
  }
  const bool comma = target.decimal_mark == ',';
  if (const auto plain = Delocalized(text, comma ? ',' : '.', scratch_)) {
    if (plain->data() == text.data() || ParseReal(*plain, BaseType::kDouble)) return *plain;
    return text;
  }
  return Invalid(Shown(text), " is not a number with a decimal ", comma ? "comma" : "point",
                 "; see --decimal");
}

absl::Status CsvEncoder::AddCell(const Cell& cell, Target& target) {
  if (target.field == nullptr) {
    const std::string_view text = Trimmed(cell.text);
    const bool empty = text.empty() || IsNullMarker(text) || IsListed(text, context_.options.nulls);
    if (empty || !target.must_be_empty) return absl::OkStatus();
    if (target.untyped) return Invalid("the file changed while it was read");
    return Invalid("it has no name, but holds ", Shown(cell.text),
                   " (--extra-fields ignore skips it)");
  }
  if (nested_ != nullptr) return absl::OkStatus();
  const Field& field = *target.field;
  if (IsNull(cell, field)) {
    if (field.required) return Invalid("it is required, but has no value");
    if (field.optional || !IsScalar(field.type.base)) return absl::OkStatus();
    return Invalid("the field ", kNotOptional);
  }
  if (field.type.base == BaseType::kString) {
    builder_.AddRef(field.offset, builder_.String(Unguarded(cell.text)));
    return absl::OkStatus();
  }
  if (const auto time = field.type.timestamp ? ParseTimestamp(cell.text) : std::nullopt;
      time && (!field.type.days || IsMidnight(*time))) {
    builder_.AddInteger(field, *time);
    return absl::OkStatus();
  }
  DQUOB_ASSIGN_OR_RETURN(const std::string_view text, PlainNumber(Trimmed(cell.text), target));
  DQUOB_ASSIGN_OR_RETURN(const uint64_t bits,
                         field.hash.empty() || ParseWhole(text)
                             ? ParseScalar(text, field.type, model_, target.rules)
                             : HashScalar(text, field, field.type.base));
  AddScalar(builder_, field, bits);
  return absl::OkStatus();
}

absl::StatusOr<Bytes> CsvEncoder::EncodeNested(std::span<const Cell> cells) {
  values_.clear();
  cell_trees_.clear();
  numbers_.clear();
  DQUOB_RETURN_IF_ERROR(AddObject(root_, cells).status());
  return nested_->Encode(values_.front());
}

// This and AddValue append one value, and say whether it holds anything but NULL.
absl::StatusOr<bool> CsvEncoder::AddObject(const Branch& branch, std::span<const Cell> cells) {
  const size_t start = values_.size();
  values_.push_back(
      {.size = static_cast<uint32_t>(branch.children.size()), .kind = JsonKind::kObject});
  bool any = false;
  for (const Branch& child : branch.children) {
    AddText(JsonKind::kString, child.field->name);
    const absl::StatusOr<bool> filled =
        child.column ? AddValue(cells[*child.column], targets_[*child.column])
                     : AddObject(child, cells);
    if (!filled.ok()) {
      return child.column ? InColumn(targets_[*child.column].name, filled.status())
                          : filled.status();
    }
    any |= *filled;
  }
  values_[start].extent = static_cast<uint32_t>(values_.size() - start);
  if (!any && start > 0) {
    values_.resize(start);
    AddText(JsonKind::kNull, "null");
  }
  return any;
}

absl::StatusOr<bool> CsvEncoder::AddValue(const Cell& cell, Target& target) {
  const BaseType type = target.field->type.base;
  const std::string_view text = Trimmed(cell.text);
  if (IsNull(cell, *target.field) && !(type == BaseType::kUnion && cell.quoted)) {
    AddText(JsonKind::kNull, "null");
    return false;
  }
  if (IsScalar(type)) {
    DQUOB_ASSIGN_OR_RETURN(const std::string_view number, PlainNumber(text, target));
    AddText(JsonKind::kWord, numbers_.emplace_back(number));
    return true;
  }
  if (type != BaseType::kString) {
    JsonTree& tree = cell_trees_.emplace_back();
    absl::Status parsed = ParseRelaxedJson(text, tree);
    if (parsed.ok() &&
        (type != BaseType::kUnion || tree.values.front().kind >= JsonKind::kString)) {
      values_.insert(values_.end(), tree.values.begin(), tree.values.end());
      return true;
    }
    // A union's member may be a string.
    if (type != BaseType::kUnion) return parsed;
  }
  AddText(JsonKind::kString, Unguarded(cell.text));
  return true;
}

void CsvEncoder::AddText(JsonKind kind, std::string_view text) {
  values_.push_back(
      {.characters = text.data(), .size = static_cast<uint32_t>(text.size()), .kind = kind});
}

}  // namespace dquob::reading
