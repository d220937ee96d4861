// Copying values out of verified records.
#ifndef DQUOB_SCHEMAS_COPY_H_
#define DQUOB_SCHEMAS_COPY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "schemas/builder.h"
#include "schemas/model.h"

namespace dquob {

// Makes deep copies in a Builder. `model` is that of the record read from. Deprecated fields, and
// fields and union members that `model` does not know, are left out. Kept and reused, a Copier
// allocates nothing.
class Copier {
 public:
  explicit Copier(Builder& builder) : builder_(builder) {}

  Ref Table(const SchemaModel& model, const Object& type, const uint8_t* table);

  // A string, a table, a struct (as a union's member) or a vector of anything but unions. `value`
  // points at the thing itself and not at an offset; if it is null, so is the result.
  Ref Value(const SchemaModel& model, const Type& type, const uint8_t* value);

  // `count` elements of a vector or array, from `first` on, as a vector. Not for unions.
  Ref Elements(const SchemaModel& model, const Type& element, const uint8_t* first, size_t count);

  // The values of a vector of unions, given that and its vector of tags. The tags are copied apart,
  // with Value.
  Ref UnionVector(const SchemaModel& model, const Enum& type, const uint8_t* tags,
                  const uint8_t* values);

  // A [ubyte] that holds a FlatBuffer, aligned for whatever that contains.
  Ref NestedBuffer(const uint8_t* vector);

  // Adds `field` of `table`, if it is present, to the builder's open table. The tag of a
  // union is a field of its own, and takes a call of its own.
  void AddField(const SchemaModel& model, const Field& field, const uint8_t* table);

 private:
  Ref Union(const SchemaModel& model, const Enum& type, uint8_t tag, const uint8_t* offset);
  Ref PopVector(size_t first);

  Builder& builder_;
  std::vector<Ref> refs_;  // The elements of unfinished vectors, innermost last.
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_COPY_H_
