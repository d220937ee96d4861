#include "query/expr/annex.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.h"
#include "schemas/access.h"
#include "schemas/annex_mark.h"
#include "schemas/trusted_record.h"

namespace dquob::expr {
namespace {

// The annex's length follows its mark.
constexpr size_t kLengthAt = kAnnexMarkAt + sizeof(kAnnexMark);
constexpr size_t kEntriesAt = kLengthAt + sizeof(uint32_t);

template <typename T>
void StoreAt(char* at, T value) {
  std::memcpy(at, &value, sizeof(value));
}

template <typename T>
T LoadAt(const char* at) {
  return Load<T>(reinterpret_cast<const uint8_t*>(at));
}

class Carrying final : public Projection {
 public:
  Carrying(std::unique_ptr<Projection> inner, std::vector<CarriedField> fields)
      : inner_(std::move(inner)), fields_(std::move(fields)) {
    std::ranges::sort(fields_, {}, KeyOf);
  }

  const Schema& schema() const override { return inner_->schema(); }

  absl::StatusOr<Record> Run(const Row& row) override {
    DQUOB_ASSIGN_OR_RETURN(Record record, inner_->Run(row));
    builder_.Clear();
    for (size_t input = 0; input <= fields_.back().input; ++input) {
      Annex annex(row.inputs[input].record);
      while (const std::optional<AnnexEntry> entry = annex.Next()) {
        if (!Translate(input, entry->slots)) continue;
        std::ranges::copy(entry->value, builder_.Add(entry->form, slots_, entry->value.size()));
      }
    }
    if (builder_.empty()) return record;
    return builder_.Attach(record);
  }

 private:
  static std::pair<size_t, uint16_t> KeyOf(const CarriedField& field) {
    return {field.input, field.from};
  }

  // Sets `slots_` to where the results have those fields. False if they lack one.
  bool Translate(size_t input, std::string_view slots) {
    slots_ = slots;
    for (size_t at = 0; at + sizeof(uint16_t) <= slots_.size(); at += sizeof(uint16_t)) {
      const std::pair key(input, LoadAt<uint16_t>(&slots_[at]));
      const auto field = std::ranges::lower_bound(fields_, key, {}, KeyOf);
      if (field == fields_.end() || KeyOf(*field) != key) return false;
      StoreAt(&slots_[at], field->to);
    }
    return true;
  }

  const std::unique_ptr<Projection> inner_;
  std::vector<CarriedField> fields_;
  std::string slots_;
  AnnexBuilder builder_;
};

}  // namespace

Annex::Annex(const uint8_t* record) {
  if (record == nullptr) return;
  const size_t root = Load<uint32_t>(record);
  if (root < kEntriesAt || !HasAnnexMark(record)) return;
  const size_t length = Load<uint32_t>(record + kLengthAt);
  if (length > root - kEntriesAt) return;
  rest_ = {reinterpret_cast<const char*>(record) + kEntriesAt, length};
}

std::optional<AnnexEntry> Annex::Next() {
  AnnexEntry entry;
  for (std::string_view* part : {&entry.form, &entry.slots, &entry.value}) {
    if (rest_.size() < sizeof(uint32_t)) return std::nullopt;
    const size_t length = LoadAt<uint32_t>(rest_.data());
    if (length > rest_.size() - sizeof(uint32_t)) return std::nullopt;
    *part = rest_.substr(sizeof(uint32_t), length);
    rest_.remove_prefix(sizeof(uint32_t) + length);
  }
  return entry;
}

char* AnnexBuilder::Add(std::string_view form, std::string_view slots, size_t value_bytes) {
  const auto add = [&](size_t length) {
    const size_t at = entries_.size();
    entries_.resize(at + sizeof(uint32_t) + length);
    StoreAt(&entries_[at], static_cast<uint32_t>(length));
    return entries_.data() + at + sizeof(uint32_t);
  };
  std::ranges::copy(form, add(form.size()));
  std::ranges::copy(slots, add(slots.size()));
  return add(value_bytes);
}

Record AnnexBuilder::Attach(const Record& record) {
  const Bytes bytes = record.bytes();
  const std::string_view plain(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  // Offsets are relative, so the record is valid wherever it keeps its alignment.
  const size_t alignment = std::max<size_t>(AlignmentOf(record.schema()), 16);
  const size_t shift = (kEntriesAt + entries_.size() + alignment - 1) / alignment * alignment;
  whole_ = plain.substr(0, kAnnexMarkAt);
  whole_.resize(kEntriesAt);
  StoreAt(whole_.data(), static_cast<uint32_t>(shift + Load<uint32_t>(bytes.data())));
  StoreAt(&whole_[kAnnexMarkAt], kAnnexMark);
  StoreAt(&whole_[kLengthAt], static_cast<uint32_t>(entries_.size()));
  whole_ += entries_;
  whole_.resize(shift);
  whole_ += plain;
  return TrustedRecord::Copy(record.schema(),
                             {reinterpret_cast<const uint8_t*>(whole_.data()), whole_.size()});
}

std::unique_ptr<Projection> CarryingAnnexes(std::unique_ptr<Projection> projection,
                                            std::vector<CarriedField> fields) {
  if (fields.empty()) return projection;
  return std::make_unique<Carrying>(std::move(projection), std::move(fields));
}

}  // namespace dquob::expr
