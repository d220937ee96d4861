#ifndef DQUOB_QUERY_EXPR_FIELD_WRITER_H_
#define DQUOB_QUERY_EXPR_FIELD_WRITER_H_

#include <cstdint>

#include "query/expr/array/hooks.h"
#include "query/expr/type.h"
#include "query/expr/value.h"
#include "schemas/builder.h"
#include "schemas/copy.h"

namespace dquob::expr {

// Writes values as fields of the open table of its builder.
class FieldWriter {
 public:
  FieldWriter() = default;
  FieldWriter(const FieldWriter&) = delete;
  FieldWriter& operator=(const FieldWriter&) = delete;

  // `value` is of `type` and not NULL, and `field` can hold it.
  void Write(const ValueType& type, const Field& field, const Value& value);

  Builder& builder() { return builder_; }
  ArrayWriter& arrays() { return arrays_; }
  Copier& copier() { return copier_; }

 private:
  void WriteObject(const ValueType& type, const Field& field, const uint8_t* address);
  void WriteUnion(const ValueType& type, const Field& field, const Value& value);
  Ref CopyVector(const ValueType& type, const Field& field, const Value& vector);

  Builder builder_;
  Copier copier_{builder_};
  ArrayWriter arrays_{builder_, copier_};
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FIELD_WRITER_H_
