#ifndef DQUOB_SCHEMAS_FORMATS_JSON_JSON_ENCODER_H_
#define DQUOB_SCHEMAS_FORMATS_JSON_JSON_ENCODER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"
#include "schemas/builder.h"
#include "schemas/formats/json/json_document.h"
#include "schemas/formats/text/field_names.h"
#include "schemas/formats/text/scalars.h"
#include "schemas/model.h"

namespace dquob::reading {

// A vector cannot hold a vector or NULL, so inference boxes such elements in a table whose name
// holds this, and whose one field is the element.
inline constexpr std::string_view kBoxSuffix = "_Element";

inline bool IsBox(const SchemaModel& model, const Object& object) {
  return object.fields.size() == 1 && &object != &model.root_table() &&
         object.name.find(kBoxSuffix) != std::string::npos;
}

// Builds records of one schema from JSON values.
class JsonEncoder {
 public:
  JsonEncoder(Schema schema, ScalarRules rules, bool ignore_extra_fields);

  // Exempts a field of an inferred schema from ScalarRules::inferred, as the user gave its type.
  void Declare(const Field* field) { declared_.insert(field); }

  // The record, borrowed until the next call. A fault names the field but not the place.
  absl::StatusOr<Bytes> Encode(const JsonValue& object);

  // Where the value at fault is in its source.
  size_t fault_offset() const { return fault_offset_.value_or(0); }
  // The path to that value, as --type spells it.
  std::string fault_column() const;

 private:
  // What a vector of tables or structs is sorted by.
  struct SortKey {
    uint64_t bits = 0;
    std::string_view text;
  };

  // json_encoder.cc
  absl::Status Match(const JsonValue& value, int32_t index);
  absl::Status MatchMembers(const JsonValue& value, int32_t index, size_t base);
  absl::StatusOr<Ref> Table(const JsonValue& value, int32_t index, SortKey& key);
  absl::Status TableField(const Field& field, const JsonValue* value, const JsonValue* previous,
                          SortKey& key);
  absl::Status Struct(const JsonValue& value, int32_t index, uint8_t* out, SortKey& key);
  absl::Status Inline(const JsonValue& value, const Type& type, const Field& field, uint8_t* out,
                      SortKey& key);
  absl::StatusOr<uint64_t> Scalar(const JsonValue& value, const Type& type, const Field& field);
  absl::StatusOr<Ref> String(const JsonValue& value);
  absl::StatusOr<Ref> Member(const JsonValue& value, const JsonValue* tag, const Field& field);
  absl::StatusOr<Ref> Nested(const JsonValue& value, int32_t index);
  absl::Status Fault(const JsonValue& value, absl::Status status);
  absl::Status Mismatch(const JsonValue& value, std::string_view wanted);
  absl::Status Within(std::string_view step, absl::Status status);

  // json_encoder_vectors.cc
  absl::StatusOr<Ref> Vector(const JsonValue& value, const JsonValue* tags, const Field& field);
  absl::Status InlineElements(const JsonValue& value, const Field& field, uint8_t* out);
  absl::StatusOr<Ref> RefElements(const JsonValue& value, const Field& field);
  absl::StatusOr<Ref> Members(const JsonValue& value, const JsonValue* tags, const Field& field);
  const Field* KeyOf(const Type& element) const;
  static std::vector<size_t> SortedOrder(const std::vector<SortKey>& keys, BaseType type);

  Schema schema_;
  const SchemaModel& model_;
  ScalarRules rules_;
  bool ignore_extra_fields_;
  std::vector<std::optional<FieldNames>> names_;  // By object, made when first needed.
  std::vector<bool> boxes_;                       // By object.
  absl::flat_hash_set<const Field*> declared_;

  Builder builder_;
  std::vector<const JsonValue*> given_;  // For each field of each open object, its value.
  std::string scratch_;
  int depth_ = 0;
  bool unverified_ = false;  // Something was stored that we did not check in full.
  std::optional<size_t> fault_offset_;
  std::string fault_path_;
  std::vector<std::string> fault_keys_;  // The innermost first.
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_JSON_JSON_ENCODER_H_
