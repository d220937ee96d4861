#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "query/expr/annex.h"
#include "query/expr/array/array.h"
#include "query/expr/kernel.h"
#include "query/expr/warnings.h"
#include "schemas/access.h"

namespace dquob::expr {
namespace {

// The values are a reading of the frame's usage, and then each cut followed by another reading.
constexpr size_t kReadings = kUsageBytes / sizeof(uint64_t);
constexpr size_t kValuesPerCut = kReadings + 1;

template <uint64_t Frame::Usage::*kPart>
Value ReadUsage(const Call& call) {
  return Value::Uint(call.frame->usage().*kPart);
}

Nodes Metered(const std::vector<BoundCut>& cuts) {
  Nodes readings;
  for (const Kernel kernel :
       {ReadUsage<&Frame::Usage::steps>, ReadUsage<&Frame::Usage::array_bytes>,
        ReadUsage<&Frame::Usage::text_bytes>}) {
    readings.push_back(MakeCall("usage", Kind::kUint, kernel, {}, {}));
  }
  Nodes all = readings;
  for (const BoundCut& cut : cuts) {
    all.push_back(cut.value);
    all.insert(all.end(), readings.begin(), readings.end());
  }
  return all;
}

template <typename T>
void Put(T value, char*& out) {
  std::memcpy(out, &value, sizeof(value));
  out += sizeof(value);
}

void PutText(std::string_view text, char*& out) {
  out = std::ranges::copy(text, out).out;
  Put('\0', out);
}

// What follows the usage. Nothing if it cannot be written.
std::optional<size_t> EncodedSize(const ValueType& type, const Value& value) {
  if (value.null()) return 0;
  if (type.kind == Kind::kText) return size_t{value.length()} + 1;
  if (type.kind != Kind::kArray) return sizeof(uint64_t);
  const Array& array = ArrayOf(value);
  for (const Axis& axis : array.shape()) {
    if (axis.length > std::numeric_limits<uint32_t>::max()) return std::nullopt;
  }
  size_t size = 1 + array.rank * sizeof(uint32_t);
  if (type.stored.element != BaseType::kString) return size + array.Count() * array.element_size;
  Cursor cursor(array);
  for (size_t left = array.Count(); left > 0; --left) {
    size += 2 * kOffsetBytes + VectorLength(array.Target(cursor.Next())) + 1;
  }
  return size;
}

void Encode(const ValueType& type, const Value& value, char* out) {
  if (value.null()) return;
  if (type.kind == Kind::kText) return PutText(value.text(), out);
  if (type.kind != Kind::kArray) return Put(value.bits(), out);
  const Array& array = ArrayOf(value);
  Put(static_cast<uint8_t>(array.rank), out);
  for (const Axis& axis : array.shape()) Put(static_cast<uint32_t>(axis.length), out);
  Cursor cursor(array);
  const size_t count = array.Count();
  if (type.stored.element != BaseType::kString) {
    return cursor.Copy(count, reinterpret_cast<uint8_t*>(out));
  }
  char* strings = out + count * kOffsetBytes;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view text = StringAt(array.Target(cursor.Next()));
    Put(static_cast<uint32_t>(strings - out), out);
    Put(static_cast<uint32_t>(text.size()), strings);
    PutText(text, strings);
  }
}

}  // namespace

AnnexWriter::AnnexWriter(std::vector<BoundCut> cuts)
    : cuts_(std::move(cuts)), values_(Metered(cuts_)), sizes_(cuts_.size()) {}

std::optional<size_t> AnnexWriter::Compute(const Event& event) {
  const RowInput input = RowInput::Of(event);
  const uint64_t warnings = Warnings::attempts();
  results_ = values_.Evaluate({.inputs = {&input, 1}});
  if (results_.empty() || Warnings::attempts() != warnings) return std::nullopt;
  size_t total = AnnexBuilder::kOverhead;
  for (size_t i = 0; i < cuts_.size(); ++i) {
    const BoundCut& cut = cuts_[i];
    const std::optional<size_t> size =
        EncodedSize(cut.value->type, results_[i * kValuesPerCut + kReadings]);
    if (!size) return std::nullopt;
    sizes_[i] = kUsageBytes + *size;
    total += AnnexBuilder::kEntryOverhead + cut.form.size() + cut.slots.size() + sizes_[i];
  }
  return total;
}

Record AnnexWriter::Attach(const Record& trimmed) {
  builder_.Clear();
  for (size_t i = 0; i < cuts_.size(); ++i) {
    const std::span<const Value> values = results_.subspan(i * kValuesPerCut);
    char* out = builder_.Add(cuts_[i].form, cuts_[i].slots, sizes_[i]);
    for (size_t part = 0; part < kReadings; ++part) {
      Put(values[kValuesPerCut + part].bits() - values[part].bits(), out);
    }
    Encode(cuts_[i].value->type, values[kReadings], out);
  }
  return builder_.Attach(trimmed);
}

}  // namespace dquob::expr
