// The nodes that take a cut's value from an annex. A malformed value reads as NULL.
#include <algorithm>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/annex.h"
#include "query/expr/array/nodes.h"
#include "query/expr/kernel.h"
#include "query/expr/paths.h"
#include "schemas/access.h"

namespace dquob::expr {
namespace {

// A node's name is the entry's form and then its slots, and its `index` is the form's length.
std::optional<Bytes> FindValue(const Call& call) {
  const Node& node = *call.node;
  const std::string_view name = node.name;
  Annex annex(call.frame->row().inputs[node.children[0]->index].record);
  while (const std::optional<AnnexEntry> entry = annex.Next()) {
    if (entry->form != name.substr(0, node.index) || entry->slots != name.substr(node.index)) {
      continue;
    }
    return Bytes(reinterpret_cast<const uint8_t*>(entry->value.data()), entry->value.size());
  }
  return std::nullopt;
}

Value IsInAnnex(const Call& call) { return Value::Bool(FindValue(call).has_value()); }

// The bytes after the usage. Empty for NULL, or if the evaluation has failed.
Bytes ChargedValue(const Call& call) {
  const Bytes bytes = FindValue(call).value_or(Bytes());
  if (bytes.size() < kUsageBytes) return {};
  const auto part = [&](size_t i) { return Load<uint64_t>(bytes.data() + i * sizeof(uint64_t)); };
  const bool may_fail = !call.node->own_facts.inline_safe;
  if (may_fail && !call.frame->Charge({part(0), part(1), part(2)})) return {};
  return bytes.subspan(kUsageBytes);
}

Value ReadAnnexedBits(const Call& call) {
  const Bytes bytes = ChargedValue(call);
  return bytes.size() == sizeof(uint64_t) ? Value::Uint(Load<uint64_t>(bytes.data())) : Value();
}

Value ReadAnnexedBool(const Call& call) {
  const Value bits = ReadAnnexedBits(call);
  return bits.null() ? bits : Value::Bool(bits.boolean());
}

Value ReadAnnexedText(const Call& call) {
  const Bytes bytes = ChargedValue(call);
  if (bytes.empty()) return {};
  return Value::Text({reinterpret_cast<const char*>(bytes.data()), bytes.size() - 1});
}

struct AnnexedArray {
  uint32_t rank;
  size_t element_size;
  bool holds_text;
};

// Whether `bytes` are `count` offsets, and then in order the strings that they lead to.
bool AreStrings(Bytes bytes, size_t count) {
  size_t next = count * kOffsetBytes;
  for (size_t at = 0; at < count * kOffsetBytes; at += kOffsetBytes) {
    if (at + Load<uint32_t>(&bytes[at]) != next || bytes.size() - next < kOffsetBytes) return false;
    next += kOffsetBytes + size_t{VectorLength(&bytes[next])} + 1;
    if (next > bytes.size()) return false;
  }
  return true;
}

Value ReadAnnexedArray(const Call& call) {
  const auto& expected = call.data<AnnexedArray>();
  Bytes bytes = ChargedValue(call);
  if (bytes.empty()) return {};
  const uint32_t rank = bytes[0];
  const size_t shape_bytes = 1 + rank * sizeof(uint32_t);
  if (rank > kMaxRank || bytes.size() < shape_bytes) return {};
  if (expected.rank != kUnknownRank && rank != expected.rank) return {};
  Array& array =
      Result(call) = {.data = bytes.data() + shape_bytes, .element_size = expected.element_size};
  size_t count = 1;
  for (uint32_t i = 0; i < rank; ++i) {
    array.AddAxis({Load<uint32_t>(&bytes[1 + i * sizeof(uint32_t)])});
    // Held just above what could fit, so that the product cannot wrap around.
    count = std::min(count * array.axes[i].length, bytes.size());
  }
  bytes = bytes.subspan(shape_bytes);
  if (count * array.element_size > bytes.size()) return {};
  if (expected.holds_text && !AreStrings(bytes, count)) return {};
  array.LayOut(static_cast<ptrdiff_t>(array.element_size));
  return Value::At(&array);
}

}  // namespace

bool FitsAnnex(const ValueType& type) {
  if (type.kind != Kind::kArray) return IsComparable(type.kind) && type.kind != Kind::kNull;
  return type.stored.element == BaseType::kString || !HoldsReferences(type);
}

NodePtr FromAnnexOr(const NodePtr& cut, const NodePtr& root, std::string_view form,
                    std::string_view slots) {
  // Neither node has a cost, so that terms keep the order that they have on any other node.
  const Node test{.op = Op::kCall,
                  .type = ValueType::Of(Kind::kBool),
                  .children = {root},
                  .span = cut->span,
                  .index = form.size(),
                  .name = Cat(form, slots),
                  .kernel = IsInAnnex};
  Node read = test;
  read.type = cut->type;
  read.facts.inline_safe = cut->facts.inline_safe;
  read.kernel = cut->kind() == Kind::kBool ? ReadAnnexedBool : ReadAnnexedBits;
  if (cut->kind() == Kind::kText) read.kernel = ReadAnnexedText;
  if (cut->kind() == Kind::kArray) {
    read.kernel = ReadAnnexedArray;
    read.data = std::make_shared<const AnnexedArray>(AnnexedArray{
        cut->type.rank, ElementSize(cut->type), cut->type.stored.element == BaseType::kString});
    read.make_state = [] { return std::make_shared<Array>(); };
  }
  return Make({.op = Op::kCase,
               .type = cut->type,
               .children = {Make(test), Make(std::move(read)), cut},
               .span = cut->span,
               .nullable = cut->nullable});
}

const Node& Uncut(const Node& node) {
  const bool is_cut = node.op == Op::kCase && node.children[0]->kernel == IsInAnnex;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes live in their trees.
  return is_cut ? *node.children[2] : node;
}

}  // namespace dquob::expr
