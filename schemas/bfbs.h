// The binary form of a schema: a FlatBuffer of FlatBuffers' own `reflection.fbs`.
#ifndef DQUOB_SCHEMAS_BFBS_H_
#define DQUOB_SCHEMAS_BFBS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "schemas/model.h"

namespace dquob {

// The error for a schema that passes kMaxSchemaBytes.
absl::Status SchemaTooLarge();

// Whether `bytes` have the identifier of a `.bfbs`.
bool LooksLikeBfbs(Bytes bytes);

// Every type in untrusted `bfbs`. The model is not validated, and `root` is -1 if none is declared.
absl::StatusOr<SchemaModel> ReadBfbs(Bytes bfbs);

// `model` must be validated. ReadBfbs gives all of it back.
absl::StatusOr<std::vector<uint8_t>> WriteBfbs(const SchemaModel& model);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_BFBS_H_
