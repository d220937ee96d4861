// Copying values out of verified records, and types out of schemas.
#ifndef DQUOB_SCHEMAS_COPY_H_
#define DQUOB_SCHEMAS_COPY_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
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

  // `count` elements of a vector or array, as a vector: the one at `first`, and from there every
  // `stride`th, which may be negative. Not for unions.
  Ref Elements(const SchemaModel& model, const Type& element, const uint8_t* first, size_t count,
               ptrdiff_t stride = 1);

  // The values of a vector of unions, given that and its vector of tags. The tags are copied apart,
  // with Value.
  Ref UnionVector(const SchemaModel& model, const Enum& type, const uint8_t* tags,
                  const uint8_t* values);

  // A [ubyte] that holds a FlatBuffer, aligned for whatever that contains.
  Ref NestedBuffer(const uint8_t* vector);

  // Adds `field` of `table`, if it is present, to the builder's open table at `slot`. The tag of a
  // union is a field of its own, and takes a call of its own.
  void AddField(const SchemaModel& model, const Field& field, const uint8_t* table, uint16_t slot);

 private:
  Ref Union(const SchemaModel& model, const Enum& type, uint8_t tag, const uint8_t* offset);
  Ref PopVector(size_t first);

  Builder& builder_;
  std::vector<Ref> refs_;  // The elements of unfinished vectors, innermost last.
};

// Adds types of other models to `into`, with all that they reach, each once however often it is
// asked for. Clashing names are left for MakeSchema, which tells them apart.
//
// Importing appends to `into.objects` and `into.enums`: hold no reference into those across a call.
// Source models are known by their address, so they must outlive the importer.
class TypeImporter {
 public:
  explicit TypeImporter(SchemaModel& into) : into_(into) {}

  // `type` of `from`, with the index that it has in `into`.
  Type Import(const SchemaModel& from, Type type);
  // The same for a field's type and nested root. The rest of it is unchanged.
  Field Import(const SchemaModel& from, Field field);

 private:
  using Source = std::pair<const SchemaModel*, int32_t>;

  int32_t ObjectIndex(const SchemaModel& from, int32_t index);
  int32_t EnumIndex(const SchemaModel& from, int32_t index);
  void Renumber(const SchemaModel& from, Type& type);
  void Renumber(const SchemaModel& from, Field& field);
  void RenumberPending(const SchemaModel& from);

  SchemaModel& into_;
  std::map<Source, int32_t> objects_;
  std::map<Source, int32_t> enums_;
  std::vector<int32_t>
      pending_;  // Objects in `into_` whose fields still hold the source's indexes.
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_COPY_H_
