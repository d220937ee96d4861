// Copying types from one schema to another.
#ifndef DQUOB_SCHEMAS_TYPE_IMPORTER_H_
#define DQUOB_SCHEMAS_TYPE_IMPORTER_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "schemas/model.h"

namespace dquob {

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
  // Objects in `into_` whose fields still hold the source's indexes.
  std::vector<int32_t> pending_;
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_TYPE_IMPORTER_H_
