#include "dquob/record_builder.h"

#include <utility>

#include "schemas/convert.h"
#include "schemas/record_draft.h"

namespace dquob {

ValueSlot ValueSlot::operator[](std::string_view name) const {
  return {draft_, draft_->Child(place_, name)};
}

ValueSlot ValueSlot::Append() const { return {draft_, draft_->Append(place_)}; }

void ValueSlot::SetNumber(internal::NumberType type, const void* value) const {
  draft_->SetNumber(place_, BaseTypeOf(type), static_cast<const uint8_t*>(value));
}

void ValueSlot::SetNumbers(internal::NumberType type, const void* first, size_t count) const {
  draft_->SetNumbers(place_, BaseTypeOf(type), static_cast<const uint8_t*>(first), count);
}

void* ValueSlot::BorrowNumbers(internal::NumberType type, size_t count) const {
  return draft_->LendNumbers(place_, BaseTypeOf(type), count).data;
}

void ValueSlot::SetText(std::string_view text) const { draft_->SetText(place_, text); }
void ValueSlot::SetTime(absl::Time time) const { draft_->SetTime(place_, time); }
void ValueSlot::SetNull() const { draft_->SetNull(place_); }
void ValueSlot::SetEmpty() const { draft_->SetEmpty(place_); }

RecordBuilder::RecordBuilder(const Schema& schema)
    : draft_(std::make_unique<RecordDraft>(schema)) {}
RecordBuilder::RecordBuilder(std::unique_ptr<RecordDraft> draft) : draft_(std::move(draft)) {}
RecordBuilder::RecordBuilder(RecordBuilder&& other) noexcept = default;
RecordBuilder& RecordBuilder::operator=(RecordBuilder&& other) noexcept = default;
RecordBuilder::~RecordBuilder() = default;

ValueSlot RecordBuilder::root() { return {draft_.get(), draft_->root()}; }

const absl::Status& RecordBuilder::status() const { return draft_->status(); }

absl::StatusOr<Record> RecordBuilder::Finish() { return draft_->Finish(); }

}  // namespace dquob
