#include "schemas/verifier.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/limits.h"
#include "base/status.h"
#include "schemas/access.h"

namespace dquob {
namespace {

constexpr size_t kIdentifierBytes = 4;
constexpr size_t kLeastRecordBytes = 12;  // A root offset, an empty table and its vtable.
constexpr size_t kMaxPathBytes = 200;

// Work is counted roughly as the bytes that a copy would take if nothing were shared. Sharing may
// multiply a small record by much, so that pooled strings pass, and a huge one by little.
constexpr size_t kWorkPerTable = 32;
constexpr size_t kLeastWorkPerByte = 16;
int64_t WorkAllowed(size_t size) {
  return static_cast<int64_t>(
      std::min(128 * size + (size_t{64} << 10), kLeastWorkPerByte * size + (size_t{1} << 30)));
}

[[gnu::cold, gnu::noinline]] absl::Status Refuse(const SchemaModel& model, std::string_view why) {
  return Invalid("not a valid ", model.root_table().name, ": ", why);
}

[[gnu::cold, gnu::noinline]] absl::Status RefuseIdentifier(const SchemaModel& model) {
  return Refuse(model, Cat("it lacks the schema's file identifier \"",
                           absl::CHexEscape(model.file_identifier),
                           "\"; it is of another type, or was finished without one"));
}

}  // namespace

// As Walk::Fit, eight fields at a time. It works in 16 bits and reads whole blocks, so it also says
// no to a table of over 32 KiB and to a vtable at the very end of the record.
[[gnu::always_inline]] inline bool Verifier::SurelyFit(const TableProgram& program, Bytes record,
                                                       uint64_t table, uint64_t vtable,
                                                       size_t entries) {
  const size_t blocks = (entries + kLanes - 1) / kLanes;
  const uint64_t first = vtable + kVtableHeaderBytes;
  if (first + blocks * sizeof(Lanes) > record.size()) return false;
  const auto room = static_cast<int16_t>(std::min<uint64_t>(record.size() - table, INT16_MAX));
  const auto misalignment = static_cast<int16_t>(table % kMaxAlignment);
  Lanes left = static_cast<int16_t>(entries) - Lanes{0, 1, 2, 3, 4, 5, 6, 7};
  Lanes doubt = {};
  for (size_t i = 0; i < blocks; ++i, left -= int16_t{kLanes}) {
    const FieldBlock& block = program.blocks[i];
    const Lanes offsets = Load<Lanes>(record.data() + first + i * sizeof(Lanes)) & (left > 0);
    const Lanes misaligned =
        ((offsets & block.alignment_masks) + misalignment) & block.alignment_masks;
    doubt |= (offsets != 0) &
             (misaligned | (offsets < int16_t{kOffsetBytes}) | (offsets > room - block.sizes));
  }
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(doubt);
  return (halves[0] | halves[1]) == 0;
}

// One pass over one record. Positions count from `data_`; being 64 bits wide, sums of them and of
// 32-bit values cannot wrap. The inlining attributes keep a table of scalars, strings and vectors
// of scalars to one small function.
class Verifier::Walk {
 public:
  Walk(const Verifier& verifier, Bytes bytes)
      : verifier_(verifier),
        data_(bytes.data()),
        size_(bytes.size()),
        work_left_(WorkAllowed(bytes.size())) {}

  bool Root(int32_t index) {
    return size_ >= kLeastRecordBytes ? Table(index, Load<uint32_t>(data_))
                                      : Fail("it is too short");
  }

  [[gnu::cold, gnu::noinline]] std::string Fault() const {
    std::string_view path = path_;
    if (path.starts_with('.')) path.remove_prefix(1);
    return path.empty() ? problem_ : Cat("at ", path, ", ", problem_);
  }

 private:
  [[gnu::cold]] bool Fail(const char* problem) {
    problem_ = problem;
    return false;
  }

  // These two name the place while the failure unwinds.
  [[gnu::cold, gnu::noinline]] bool InField(int32_t table, uint16_t slot) {
    const std::string& name = verifier_.model_.objects[table].fields[slot / 2 - 2].name;
    path_ = Cat(".", name.substr(0, kMaxPathBytes), path_);
    if (path_.size() > kMaxPathBytes) path_.replace(kMaxPathBytes, std::string::npos, "...");
    return false;
  }
  [[gnu::cold, gnu::noinline]] bool InElement(size_t i) {
    path_ = Cat("[", i, "]", path_);
    return false;
  }

  bool Holds(uint64_t at, uint64_t size, uint64_t alignment_mask) {
    if (at + size > size_) return Fail("an offset or length leads outside the record");
    return (at & alignment_mask) == 0 || Fail("a value is misaligned");
  }

  bool Spend(uint64_t work) {
    work_left_ -= static_cast<int64_t>(work);
    return work_left_ >= 0 ||
           Fail("its shared parts expand beyond the limit for a record of its size");
  }

  bool Table(int32_t index, uint64_t table) {
    if (table == 0) return Fail("an offset is zero");
    if (!Holds(table, kOffsetBytes, kOffsetBytes - 1)) return false;
    const int64_t vtable_at = static_cast<int64_t>(table) - Load<int32_t>(data_ + table);
    if (vtable_at < 0) return Fail("a vtable lies outside the record");
    if (!Holds(vtable_at, sizeof(uint16_t), 1)) return false;
    const uint8_t* vtable = data_ + vtable_at;
    const uint32_t vtable_size = Load<uint16_t>(vtable);
    if (!Holds(vtable_at + vtable_size, 0, 1)) return false;

    const TableProgram& program = verifier_.tables_[index];
    const size_t entries = std::min<size_t>(std::max(vtable_size / 2, 2U) - 2, program.field_count);
    if (!Spend(kWorkPerTable + entries)) return false;
    if (!SurelyFit(program, {data_, size_}, table, vtable_at, entries) &&
        !Fit(index, table, vtable, entries))
      return false;

    if (++depth_ > kMaxTableDepth) return Fail("tables nest deeper than the limit of 128");
    static_assert(kMaxTableDepth == 128);
    // One slot past the vtable may be a vector of unions whose tags are within it.
    const uint32_t last_slot = std::max<uint32_t>(vtable_size, program.last_required_slot);
    for (const Link& link : program.links) {
      if (link.slot > last_slot) break;
      const uint16_t offset = link.slot < vtable_size ? Load<uint16_t>(vtable + link.slot) : 0;
      if (!LinkedField(link, table, offset)) return InField(index, link.slot);
    }
    --depth_;
    return true;
  }

  // Whether the first `entries` fields of a table are aligned, within the record, and after the
  // table's first four bytes. Filters rely on the last, as they load the 8 bytes that end a field.
  [[gnu::noinline]] bool Fit(int32_t index, uint64_t table, const uint8_t* vtable, size_t entries) {
    const SchemaModel& model = verifier_.model_;
    for (const Field& field : std::span(model.objects[index].fields).first(entries)) {
      const auto offset = Load<uint16_t>(vtable + field.offset);
      if (offset == 0 || field.deprecated) continue;
      if (offset < kOffsetBytes) {
        Fail("a value overlaps the start of its table");
        return InField(index, field.offset);
      }
      if (!Holds(table + offset, InlineSize(model, field.type),
                 InlineAlignment(model, field.type) - 1)) {
        return InField(index, field.offset);
      }
    }
    return true;
  }

  [[gnu::always_inline]] bool LinkedField(const Link& link, uint64_t table, uint16_t offset) {
    if (offset == 0 && link.required) return Fail("a required field is missing");
    if (link.target == Target::kUnion || link.target == Target::kUnionVector) {
      return UnionField(link, table, offset);
    }
    return offset == 0 || Pointee(link, table + offset);
  }

  // The tag's own field comes first, and so is verified by now.
  [[gnu::noinline]] bool UnionField(const Link& link, uint64_t table, uint16_t offset) {
    const uint8_t* tag = FieldAt(data_ + table, link.slot - 2);
    if (link.target == Target::kUnion) {
      if (offset == 0) return true;
      // Whatever the tag, generated code works out this address.
      return Leads(table + offset, 1, 0) &&
             (tag == nullptr || Member(link.index, *tag, table + offset));
    }
    if ((offset == 0) != (tag == nullptr)) {
      return Fail("a vector of unions and its _type vector must come together");
    }
    if (offset == 0) return true;
    const uint8_t* tags = Follow(tag);
    uint64_t first = 0;
    uint32_t count = 0;
    if (!Vector(table + offset, kOffsetBytes, kOffsetBytes - 1, first, count)) return false;
    if (count != VectorLength(tags)) {
      return Fail("a vector of unions and its _type vector differ in length");
    }
    for (uint32_t i = 0; i < count; ++i) {
      if (!Member(link.index, VectorData(tags)[i], first + i * kOffsetBytes)) return InElement(i);
    }
    return true;
  }

  // A member from a newer schema is accepted unseen, and is never read.
  bool Member(int32_t index, uint8_t tag, uint64_t from) {
    const Enum& type = verifier_.model_.enums[index];
    const EnumValue* value = FindEnumValue(type, tag);
    return value == nullptr || Pointee(verifier_.unions_[index][value - type.values.data()], from);
  }

  // In these, `from` is the position of an offset, which is known to be within the record.
  [[gnu::always_inline]] bool Leads(uint64_t from, uint64_t size, uint32_t alignment_mask) {
    const auto offset = Load<uint32_t>(data_ + from);
    return offset != 0 ? Holds(from + offset, size, alignment_mask) : Fail("an offset is zero");
  }

  [[gnu::always_inline]] bool Vector(uint64_t from, uint64_t size, uint32_t alignment_mask,
                                     uint64_t& first, uint32_t& count) {
    if (!Leads(from, kOffsetBytes, kOffsetBytes - 1)) return false;
    const uint64_t at = from + Load<uint32_t>(data_ + from);
    count = Load<uint32_t>(data_ + at);
    first = at + kOffsetBytes;
    // FlatBuffers' builders do not align an empty vector for its elements.
    return Holds(first, count * size, count == 0 ? 0 : alignment_mask) &&
           Spend(kOffsetBytes + count * size);
  }

  [[gnu::always_inline]] bool String(uint64_t from) {
    uint64_t first = 0;
    uint32_t length = 0;
    if (!Vector(from, 1, 0, first, length)) return false;
    return (first + length < size_ && data_[first + length] == 0) ||
           Fail("a string has no terminator");
  }

  bool SubTable(int32_t index, uint64_t from) {
    const auto offset = Load<uint32_t>(data_ + from);
    return offset != 0 ? Table(index, from + offset) : Fail("an offset is zero");
  }

  [[gnu::noinline]] bool NestedBuffer(int32_t index, uint64_t first, uint32_t size) {
    const uint8_t* outer_data = std::exchange(data_, data_ + first);
    const uint64_t outer_size = std::exchange(size_, size);
    const bool valid = Root(index);
    data_ = outer_data;
    size_ = outer_size;
    return valid;
  }

  [[gnu::always_inline]] bool Pointee(const Link& link, uint64_t from) {
    uint64_t first = 0;
    uint32_t count = 0;
    switch (link.target) {
      case Target::kString:
        return String(from);
      case Target::kFlatVector:
        return Vector(from, link.size, link.alignment_mask, first, count);
      case Target::kTable:
        return SubTable(link.index, from);
      case Target::kStruct:
        return Leads(from, link.size, link.alignment_mask) && Spend(link.size);
      case Target::kInlineStruct:
        return Spend(link.size);
      case Target::kNestedBuffer:
        return Vector(from, 1, 0, first, count) && NestedBuffer(link.index, first, count);
      case Target::kStringVector:
      case Target::kTableVector:
        return OffsetVector(link, from);
      default:
        return true;
    }
  }

  [[gnu::noinline]] bool OffsetVector(const Link& link, uint64_t from) {
    uint64_t first = 0;
    uint32_t count = 0;
    if (!Vector(from, kOffsetBytes, kOffsetBytes - 1, first, count)) return false;
    for (uint32_t i = 0; i < count; ++i) {
      const uint64_t at = first + i * kOffsetBytes;
      const bool valid =
          link.target == Target::kStringVector ? String(at) : SubTable(link.index, at);
      if (!valid) return InElement(i);
    }
    return true;
  }

  const Verifier& verifier_;
  const uint8_t* data_;
  uint64_t size_;
  int64_t work_left_;
  int depth_ = 0;
  const char* problem_ = "";
  std::string path_;
};

Verifier::Verifier(const SchemaModel& model) : model_(model) {
  for (const Object& object : model.objects) {
    tables_.push_back(object.is_struct ? TableProgram{} : Compile(object));
  }
  for (const Enum& type : model.enums) {
    std::vector<Link>& members = unions_.emplace_back();
    if (!type.is_union) continue;
    for (const EnumValue& value : type.values) members.push_back(LinkTo(value.member));
  }
  const TableProgram& root = tables_[model.root];
  const auto is_leaf = [](const Link& link) {
    return link.target == Target::kString || link.target == Target::kFlatVector ||
           link.target == Target::kInlineStruct;
  };
  if (root.links.size() <= kLeastWorkPerByte && std::ranges::all_of(root.links, is_leaf))
    flat_root_ = &root;
}

Verifier::Link Verifier::LinkTo(const Type& type) const {
  const bool is_vector = type.base == BaseType::kVector;
  const Type leaf = is_vector ? type.ElementType() : type;
  Link link{.alignment_mask = static_cast<uint32_t>(InlineAlignment(model_, leaf) - 1),
            .size = static_cast<uint32_t>(InlineSize(model_, leaf)),
            .index = type.index};
  if (leaf.base == BaseType::kString) {
    link.target = is_vector ? Target::kStringVector : Target::kString;
  } else if (leaf.base == BaseType::kUnion) {
    link.target = is_vector ? Target::kUnionVector : Target::kUnion;
  } else if (IsStruct(model_, leaf)) {
    link.target = is_vector ? Target::kFlatVector : Target::kStruct;
  } else if (leaf.base == BaseType::kObject) {
    link.target = is_vector ? Target::kTableVector : Target::kTable;
  } else if (is_vector) {
    link.target = Target::kFlatVector;
  }
  return link;
}

Verifier::TableProgram Verifier::Compile(const Object& table) const {
  TableProgram program{.field_count = table.fields.size()};
  program.blocks.resize((table.fields.size() + kLanes - 1) / kLanes);
  for (size_t id = 0; id < table.fields.size(); ++id) {
    const Field& field = table.fields[id];
    if (field.deprecated) continue;
    FieldBlock& block = program.blocks[id / kLanes];
    block.sizes[id % kLanes] =
        static_cast<int16_t>(std::min<size_t>(InlineSize(model_, field.type), INT16_MAX));
    block.alignment_masks[id % kLanes] =
        static_cast<int16_t>(InlineAlignment(model_, field.type) - 1);

    Link link = LinkTo(field.type);
    link.slot = field.offset;
    link.required = field.required;
    if (link.target == Target::kStruct) link.target = Target::kInlineStruct;
    if (field.nested_root >= 0) {
      link.target = Target::kNestedBuffer;
      link.index = field.nested_root;
    }
    if (link.required) program.last_required_slot = link.slot;
    if (link.target != Target::kNothing) program.links.push_back(link);
  }
  return program;
}

// A flat root can neither nest nor pass the limit on work, which leaves little to check. False
// means only that a Walk must decide.
[[gnu::always_inline]] inline bool Verifier::IsSurelyValidAndFlat(Bytes bytes) const {
  const uint8_t* const data = bytes.data();
  const uint64_t size = bytes.size();
  if (flat_root_ == nullptr || size < kLeastRecordBytes) return false;
  const uint64_t table = Load<uint32_t>(data);
  if (table == 0 || table % kOffsetBytes != 0 || table + kOffsetBytes > size) return false;
  // A position before the record wraps to one far beyond it.
  const uint64_t vtable = table - Load<int32_t>(data + table);
  if (vtable % 2 != 0 || vtable > size - kVtableHeaderBytes) return false;
  const uint64_t vtable_size = Load<uint16_t>(data + vtable);
  if (vtable_size % 2 != 0 || vtable_size < kVtableHeaderBytes || vtable + vtable_size > size)
    return false;
  const size_t entries = std::min<size_t>(vtable_size / 2 - 2, flat_root_->field_count);
  if (!SurelyFit(*flat_root_, bytes, table, vtable, entries)) return false;

  for (const Link& link : flat_root_->links) {
    const uint64_t offset = link.slot < vtable_size ? Load<uint16_t>(data + vtable + link.slot) : 0;
    if (offset == 0 && link.required) return false;
    if (offset == 0 || link.target == Target::kInlineStruct) continue;
    const uint64_t from = table + offset;
    const uint64_t at = from + Load<uint32_t>(data + from);
    const uint64_t first = at + kOffsetBytes;
    if (at == from || at % kOffsetBytes != 0 || first > size) return false;
    const uint64_t count = Load<uint32_t>(data + at);
    const bool is_whole = link.target == Target::kString
                              ? first + count < size && data[first + count] == 0
                              : first + count * link.size <= size &&
                                    (count == 0 || (first & link.alignment_mask) == 0);
    if (!is_whole) return false;
  }
  return true;
}

absl::Status Verifier::Verify(Bytes bytes) const {
  if (bytes.size() > kMaxRecordBytes)
    return Refuse(model_, "it passes FlatBuffers' limit of 2 GiB");
  const std::string& identifier = model_.file_identifier;
  if (!identifier.empty()) {
    if (bytes.size() < kOffsetBytes + kIdentifierBytes) return Refuse(model_, "it is too short");
    if (std::memcmp(&bytes[kOffsetBytes], identifier.data(), kIdentifierBytes) != 0) {
      return RefuseIdentifier(model_);
    }
  }
  return IsSurelyValidAndFlat(bytes) ? absl::OkStatus() : WalkThrough(bytes);
}

[[gnu::noinline]] absl::Status Verifier::WalkThrough(Bytes bytes) const {
  Walk walk(*this, bytes);
  return walk.Root(model_.root) ? absl::OkStatus() : Refuse(model_, walk.Fault());
}

}  // namespace dquob
