#include "query/expr/scalar_projection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "query/expr/compiled.h"
#include "query/expr/field_filter.h"
#include "schemas/access.h"
#include "schemas/builder.h"
#include "schemas/model.h"
#include "schemas/trusted_record.h"

namespace dquob::expr {
namespace {

// Every field takes up room, even as NULL or its default, which a wide record should not pay for.
constexpr size_t kMaxScalarColumns = 32;
// Results are allocated together, but one that is kept keeps the rest of its batch alive.
constexpr size_t kMaxResultsPerBatch = 32;
constexpr size_t kMaxBatchBytes = 2048;
static_assert(std::has_single_bit(kMaxResultsPerBatch));

// Where a column goes in the record.
struct Cell {
  [[gnu::always_inline]] void Copy(const uint8_t* from, uint8_t* record) const {
    if (size == 4) {
      std::memcpy(record + at, from, 4);
    } else if (size == 8) {
      std::memcpy(record + at, from, 8);
    } else if (size == 1) {
      record[at] = *from;
    } else {
      std::memcpy(record + at, from, 2);
    }
  }

  [[gnu::noinline]] void Write(const Value& value, uint8_t* record) const {
    if (value.null()) {
      std::memset(record + vtable_entry, 0, sizeof(uint16_t));
      return;
    }
    const uint64_t bits = type == BaseType::kFloat
                              ? std::bit_cast<uint32_t>(static_cast<float>(value.real()))
                              : value.bits();
    Copy(reinterpret_cast<const uint8_t*>(&bits), record);
  }

  BaseType type = BaseType::kNone;
  size_t size = 0;
  size_t at = 0;
  size_t vtable_entry = 0;
};

// A column whose bytes are there in an input: a scalar of its root, or an element of a vector
// there.
struct CopiedColumn {
  static std::optional<CopiedColumn> Of(const Node& node, const Cell& cell) {
    // Any byte but 0 is true, and a result should hold 1.
    if (cell.type == BaseType::kBool) return std::nullopt;
    if (const auto field = RootScalar::Of(node); field && field->type == cell.type) {
      return CopiedColumn{cell, *field, std::nullopt};
    }
    if (node.op != Op::kElement) return std::nullopt;
    const Node& vector = *node.children[0];
    const Node& position = *node.children[1];
    if (vector.op != Op::kField || vector.children[0]->op != Op::kInput ||
        vector.field->type.element != cell.type || vector.field->type.timestamp ||
        position.op != Op::kConstant || position.constant.null()) {
      return std::nullopt;
    }
    return CopiedColumn{cell,
                        {.input = vector.children[0]->index, .slot = vector.field->offset},
                        position.constant.integer()};
  }

  // `at` is where the input has the field, or null.
  [[gnu::always_inline]] void Fill(const uint8_t* at, uint8_t* record) const {
    if (at == nullptr) return cell.Write(field.absent, record);
    if (!element) return cell.Copy(at + field.offset, record);
    const int64_t length = VectorLength(Follow(at));
    const int64_t position = *element + (*element < 0 ? length : 0);
    if (position < 0 || position >= length) return cell.Write(Value(), record);
    cell.Copy(VectorData(Follow(at)) + static_cast<size_t>(position) * cell.size, record);
  }

  Cell cell;
  RootScalar field;
  std::optional<int64_t> element;
};

// The copied columns of one input, which share the search for its table and vtable.
struct CopiedInput {
  [[gnu::always_inline]] void Fill(const Row& row, uint8_t* record) const {
    const uint8_t* source = row.inputs[input].record;
    if (source == nullptr) {
      for (const CopiedColumn& column : columns) column.cell.Write(Value(), record);
      return;
    }
    const uint8_t* table = Follow(source);
    const uint8_t* vtable = table - Load<int32_t>(table);
    const auto vtable_size = Load<uint16_t>(vtable);
    for (const CopiedColumn& column : columns) {
      const uint16_t slot = column.field.slot;
      const uint16_t offset = slot < vtable_size ? Load<uint16_t>(vtable + slot) : 0;
      column.Fill(offset != 0 ? table + offset : nullptr, record);
    }
  }

  size_t input = 0;
  std::vector<CopiedColumn> columns;
};

class ScalarProjection final : public Projection {
 public:
  ScalarProjection(const Schema& schema, const Nodes& values, Bytes blank)
      : schema_(schema),
        blank_(blank.begin(), blank.end()),
        alignment_(AlignmentOf(schema)),
        stride_((blank.size() + alignment_ - 1) & -alignment_) {
    blank_.resize(stride_);
    const uint8_t* table = Follow(blank.data());
    const uint8_t* vtable = table - Load<int32_t>(table);
    Nodes computed;
    Nodes texts;
    for (size_t i = 0; i < values.size(); ++i) {
      const Field& field = ModelOf(schema).root_table().fields[i];
      const Cell cell{.type = field.type.base,
                      .size = InlineSize(ModelOf(schema), field.type),
                      .at = static_cast<size_t>(FieldAt(table, field.offset) - blank.data()),
                      .vtable_entry = static_cast<size_t>(vtable + field.offset - blank.data())};
      if (cell.type == BaseType::kString) {
        texts.push_back(values[i]);
        texts_.push_back(cell);
      } else if (const std::optional<CopiedColumn> copied = CopiedColumn::Of(*values[i], cell)) {
        CopiedFrom(copied->field.input).columns.push_back(*copied);
      } else {
        computed.push_back(values[i]);
        computed_.push_back(cell);
      }
    }
    computed.insert(computed.end(), texts.begin(), texts.end());
    if (!computed.empty()) values_.emplace(computed);
  }

  const Schema& schema() const override { return schema_; }

  absl::StatusOr<Record> Run(const Row& row) override {
    std::span<const Value> values;
    if (values_) {
      values = values_->Evaluate(row);
      if (values.empty()) return values_->error();
    }
    if (!texts_.empty()) return WithTexts(row, values);
    if (left_in_batch_ == 0) StartBatch();
    uint8_t* record = std::exchange(next_, next_ + stride_);
    for (const CopiedInput& input : copied_) input.Fill(row, record);
    for (size_t i = 0; i < values.size(); ++i) computed_[i].Write(values[i], record);
    return TrustedRecord::Within(--left_in_batch_ == 0 ? std::move(batch_) : batch_,
                                 {record, blank_.size()});
  }

 private:
  static size_t RoomFor(const Value& text) {
    return text.null() ? 0 : (sizeof(uint32_t) + size_t{text.length()} + 4) & ~size_t{3};
  }

  // The texts follow the blank record.
  absl::StatusOr<Record> WithTexts(const Row& row, std::span<const Value> values) {
    const std::span<const Value> texts = values.subspan(computed_.size());
    size_t size = stride_;
    for (const Value& text : texts) size += RoomFor(text);
    size = (size + alignment_ - 1) & -alignment_;
    if (size >= INT32_MAX) return absl::ResourceExhaustedError("the record would pass 2 GiB");
    std::array<uint8_t, 2048> nearby;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::vector<uint8_t> far(size > nearby.size() ? size : 0);
    uint8_t* record = far.empty() ? nearby.data() : far.data();
    std::memcpy(record, blank_.data(), stride_);
    for (const CopiedInput& input : copied_) input.Fill(row, record);
    for (size_t i = 0; i < computed_.size(); ++i) computed_[i].Write(values[i], record);
    size_t end = stride_;
    for (size_t i = 0; i < texts.size(); ++i) {
      texts_[i].Write(texts[i].null() ? Value() : Value::Uint(end - texts_[i].at), record);
      if (texts[i].null()) continue;
      const uint32_t length = texts[i].length();
      uint8_t* at = record + std::exchange(end, end + RoomFor(texts[i]));
      std::memset(record + end - sizeof(uint32_t), 0, sizeof(uint32_t));
      std::memcpy(at, &length, sizeof(length));
      std::copy_n(texts[i].address(), length, at + sizeof(length));
    }
    std::memset(record + end, 0, size - end);
    return TrustedRecord::Copy(schema_, {record, size});
  }

  CopiedInput& CopiedFrom(size_t input) {
    const auto known = std::ranges::find(copied_, input, &CopiedInput::input);
    return known != copied_.end() ? *known : copied_.emplace_back(CopiedInput{input});
  }

  // Batches start small, for the sake of a node with thousands of quiet queries.
  [[gnu::noinline]] void StartBatch() {
    if (batch_size_ < kMaxResultsPerBatch && 2 * batch_size_ * stride_ <= kMaxBatchBytes) {
      batch_size_ *= 2;
    }
    left_in_batch_ = batch_size_;
    batch_ = TrustedRecord::NewBatch(schema_, batch_size_ * stride_, next_);
    std::ranges::copy(blank_, next_);
    for (size_t done = stride_; done < batch_size_ * stride_; done *= 2) {
      std::memcpy(next_ + done, next_, done);
    }
  }

  const Schema schema_;
  std::vector<uint8_t> blank_;
  const size_t alignment_;
  const size_t stride_;
  std::vector<CopiedInput> copied_;
  std::vector<Cell> computed_;
  std::vector<Cell> texts_;
  std::optional<Values> values_;  // Those of `computed_` and then of `texts_`, if there are any.

  std::shared_ptr<const Schema> batch_;
  size_t batch_size_ = 1;
  size_t left_in_batch_ = 0;
  uint8_t* next_ = nullptr;
};

}  // namespace

std::unique_ptr<Projection> MakeScalarProjection(const Schema& schema, const Nodes& values) {
  const std::vector<Field>& fields = ModelOf(schema).root_table().fields;
  if (fields.size() != values.size() || fields.size() > kMaxScalarColumns) return nullptr;
  // Texts are computed last, which would change the order of impure calls.
  const bool is_pure =
      std::ranges::all_of(values, [](const NodePtr& one) { return one->facts.pure; });
  Builder builder;
  const Builder::Table table = builder.StartTable();
  for (const Field& field : fields) {
    const bool is_text = field.type.base == BaseType::kString;
    if (is_text ? !is_pure : !IsScalar(field.type.base)) return nullptr;
    builder.AddBits(field.offset, 0, InlineSize(ModelOf(schema), field.type));
  }
  const absl::StatusOr<Record> blank = builder.FinishRecord(builder.EndTable(table), schema);
  if (!blank.ok()) return nullptr;
  return std::make_unique<ScalarProjection>(schema, values, blank->bytes());
}

}  // namespace dquob::expr
