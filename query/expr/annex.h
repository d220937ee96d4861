// A record's annex holds the values of cuts, in place of the columns that they read. It lies
// between the file identifier and the root table, where no FlatBuffers reader looks, so the record
// keeps its type. The verifier does not check it, so every read here is held to the bytes before
// the root table. docs/protocol.md gives the layout.
#ifndef DQUOB_QUERY_EXPR_ANNEX_H_
#define DQUOB_QUERY_EXPR_ANNEX_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dquob/record.h"
#include "query/expr/compiled.h"
#include "query/expr/projection.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// The value of one cut. All three are bytes.
struct AnnexEntry {
  std::string_view form;   // As in Cut.
  std::string_view slots;  // The Field::offset of each of the cut's columns.
  std::string_view value;
};

// What is left to read of an annex.
class Annex {
 public:
  // `record` is verified, or null. The result is empty if it has no annex.
  explicit Annex(const uint8_t* record);

  bool empty() const { return rest_.empty(); }
  // Nothing at the end, or at a malformed entry.
  std::optional<AnnexEntry> Next();

 private:
  std::string_view rest_;
};

// Gathers entries, and puts them in a record. Its memory is reused.
class AnnexBuilder {
 public:
  // What an annex and an entry take, besides the parts of an AnnexEntry.
  static constexpr size_t kOverhead = 32;
  static constexpr size_t kEntryOverhead = 12;

  void Clear() { entries_.clear(); }
  bool empty() const { return entries_.empty(); }
  // Gives room for the value, which is valid until the next call.
  char* Add(std::string_view form, std::string_view slots, size_t value_bytes);
  // A copy of `record`, which has no annex, with these entries.
  Record Attach(const Record& record);

 private:
  std::string entries_;
  std::string whole_;
};

// A field of an input's root table that a select list hands on unchanged.
struct CarriedField {
  size_t input = 0;
  uint16_t from = 0;  // Its Field::offset in the input, and in the result.
  uint16_t to = 0;
};

// Gives each result of `projection` the entries of the row's records that read only `fields`.
std::unique_ptr<Projection> CarryingAnnexes(std::unique_ptr<Projection> projection,
                                            std::vector<CarriedField> fields);

// The rest of the file is in annex_reader.cc and annex_writer.cc.

// Whether an annex can hold values of `type`.
bool FitsAnnex(const ValueType& type);

// The same value as `cut`, which reads only the input `root`. It is taken from that record's annex
// if it is there, and the work that it took counts against this node's limits too.
NodePtr FromAnnexOr(const NodePtr& cut, const NodePtr& root, std::string_view form,
                    std::string_view slots);
// If FromAnnexOr made `node`, its `cut`; otherwise `node` itself.
const Node& Uncut(const Node& node);

// A cut of input 0, with what names it in an annex.
struct BoundCut {
  NodePtr value;
  std::string form;
  std::string slots;
};

// Computes cuts of one record at a time. For one thread at a time.
class AnnexWriter {
 public:
  explicit AnnexWriter(std::vector<BoundCut> cuts);

  // Gives the bytes that their annex would take; nothing if one of them fails.
  std::optional<size_t> Compute(const Event& event);
  // `trimmed` with the values of the last Compute, whose event must still be alive.
  Record Attach(const Record& trimmed);

 private:
  std::vector<BoundCut> cuts_;
  Values values_;
  std::span<const Value> results_;
  std::vector<size_t> sizes_;
  AnnexBuilder builder_;
};

// A value begins with the three numbers of a Frame::Usage. NULL has nothing after them.
inline constexpr size_t kUsageBytes = 3 * sizeof(uint64_t);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ANNEX_H_
