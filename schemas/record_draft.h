// The state behind RecordBuilder: a tree of the values set so far.
#ifndef DQUOB_SCHEMAS_RECORD_DRAFT_H_
#define DQUOB_SCHEMAS_RECORD_DRAFT_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/record.h"
#include "schemas/builder.h"
#include "schemas/model.h"

namespace dquob {

// Strings and whole vectors of numbers go straight to the Builder, so that they are copied once.
// The rest waits in the tree until Finish. After a mistake, every call but Finish does nothing.
class RecordDraft {
 public:
  // A node's number. Those of earlier records are never used again, so a stale one is noticed.
  using Place = uint64_t;

  // Elements for the caller to fill before Finish, and what keeps them allocated.
  struct Loan {
    uint8_t* data = nullptr;
    std::shared_ptr<void> owner;
  };

  explicit RecordDraft(Schema schema, std::shared_ptr<BlockSource> blocks = nullptr);

  Place root() const { return first_place_; }
  Place Child(Place place, std::string_view name);
  Place Append(Place place);

  void SetNumber(Place place, BaseType type, const uint8_t* value);
  void SetNumbers(Place place, BaseType type, const uint8_t* first, size_t count);
  // Sets a vector whose elements are of just that type. After a mistake the loan is empty.
  Loan LendNumbers(Place place, BaseType type, size_t count);
  // As Builder's.
  void Reserve(size_t bytes) { builder_.Reserve(bytes); }
  // Whole structs, laid out as the vector holds them.
  void SetStructs(Place place, Bytes structs);
  void SetText(Place place, std::string_view text);
  void SetTime(Place place, absl::Time time);
  void SetNull(Place place);
  void SetEmpty(Place place);

  // Notes a mistake that the caller found, under the path to `place`.
  void Reject(Place place, const absl::Status& status);
  bool ok() const { return status_.ok(); }

  const absl::Status& status() const { return status_; }

  absl::StatusOr<Record> Finish();
  // What has been set, but for the vectors: they are absent, or empty if they are required. The
  // draft stays as it is.
  absl::StatusOr<Record> WithoutVectors();
  // Forgets what has been set, and any mistake.
  void Reset();

 private:
  struct Node {
    Place place = 0;
    Type type;
    const Node* parent = nullptr;
    const Field* field = nullptr;       // Unless it is an element or a union's member.
    const EnumValue* member = nullptr;  // That a union holds.
    size_t next_field = 0;              // Of an object. Fields are mostly named in order.
    int table_depth = 0;
    bool present = false;
    uint64_t scalar = 0;  // As stored.
    Ref written;          // A string, or a vector that was set whole.
    // An object's fields by id, null where not named; the elements; or a union's member.
    std::vector<Node*> children;
  };

  Node* NewNode(const Node* parent, const Type& type);
  Node* Find(Place place);
  Node* ChildField(Node& object, std::string_view name);
  Node* ChildMember(Node& node, std::string_view name);
  void Fail(const Node& node, const absl::Status& status);
  void Refuse(const Node& node, std::string_view what);

  Ref Write(const Node& node);
  Ref WriteTable(const Node& table);
  Ref WriteVector(const Node& vector);
  void WriteRequiredVectorsEmpty(const Object& table);
  void WriteField(const Node& node);
  void WriteInline(const Node& node, uint8_t* at);
  const uint8_t* StructBytes(const Node& node);

  const Schema schema_;
  const SchemaModel& model_;
  Builder builder_;
  const Builder* set_aside_ = nullptr;  // Within WithoutVectors, the builder of the real record.
  absl::Status status_;
  std::deque<Node> nodes_;  // The first `used_` belong to this record.
  size_t used_ = 0;
  Place first_place_ = 0;
  std::vector<uint8_t> struct_bytes_;
  std::vector<Ref> refs_;
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_RECORD_DRAFT_H_
