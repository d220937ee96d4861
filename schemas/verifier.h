// Checks untrusted bytes against a type. FlatBuffers' own reflection verifier is not safe for that.
#ifndef DQUOB_SCHEMAS_VERIFIER_H_
#define DQUOB_SCHEMAS_VERIFIER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "dquob/buffer.h"
#include "schemas/model.h"

namespace dquob {

// Immutable once made, and so safe to share between threads.
//
// In a record that passes, every field that is not deprecated, and every union member that the
// model knows, lies within the bytes and is aligned relative to their start. Tables nest no deeper
// than kMaxTableDepth, and a walk that visits shared parts once for each use does work bounded by a
// multiple of the record's size.
class Verifier {
 public:
  // `model` must be valid, and outlive the verifier.
  explicit Verifier(const SchemaModel& model);
  Verifier(const Verifier&) = delete;
  Verifier& operator=(const Verifier&) = delete;

  // InvalidArgument, with the path to the fault. Allocates nothing otherwise.
  absl::Status Verify(Bytes bytes) const;

 private:
  class Walk;

  // What an offset leads to.
  enum class Target : uint8_t {
    kNothing,
    kString,
    kTable,
    kStruct,
    kInlineStruct,  // No offset, but it may be required, and counts as work.
    kUnion,
    kNestedBuffer,
    kFlatVector,
    kStringVector,
    kTableVector,
    kUnionVector,
  };

  static constexpr size_t kLanes = 8;
  using Lanes [[gnu::vector_size(kLanes * sizeof(int16_t))]] = int16_t;

  // The room that consecutive fields take inside their table.
  struct FieldBlock {
    Lanes sizes = {};
    Lanes alignment_masks = {};
  };

  // A field that is not a scalar, or a union's member.
  struct Link {
    uint16_t slot = 0;
    Target target = Target::kNothing;
    bool required = false;
    uint32_t alignment_mask = 0;  // Of the struct, or of each element.
    uint32_t size = 0;            // Likewise.
    int32_t index = -1;           // Into `tables_` or `unions_`.
  };

  struct TableProgram {
    size_t field_count = 0;
    std::vector<FieldBlock> blocks;
    std::vector<Link> links;  // In slot order.
    uint16_t last_required_slot = 0;
  };

  Link LinkTo(const Type& type) const;
  TableProgram Compile(const Object& table) const;
  static bool SurelyFit(const TableProgram& program, Bytes record, uint64_t table, uint64_t vtable,
                        size_t entries);
  bool IsSurelyValidAndFlat(Bytes bytes) const;
  absl::Status WalkThrough(Bytes bytes) const;

  const SchemaModel& model_;
  std::vector<TableProgram> tables_;       // As `model_.objects`.
  std::vector<std::vector<Link>> unions_;  // As `model_.enums`, then as their values.
  // The root's program, if all that the root links to is a few strings, structs and flat vectors.
  const TableProgram* flat_root_ = nullptr;
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_VERIFIER_H_
