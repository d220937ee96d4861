#include "dquob/record.h"

#include "base/status.h"
#include "schemas/formats/json/json_writer.h"
#include "schemas/model.h"
#include "schemas/trusted_record.h"

namespace dquob {

absl::StatusOr<Record> Record::Share(const Schema& schema, const Buffer& buffer) {
  DQUOB_RETURN_IF_ERROR(schema.Verify(buffer.bytes()));
  return TrustedRecord::Share(schema, buffer);
}

absl::StatusOr<Record> Record::Copy(const Schema& schema, Bytes bytes) {
  DQUOB_RETURN_IF_ERROR(schema.Verify(bytes));
  return TrustedRecord::Copy(schema, bytes);
}

std::string Record::ToJson() const {
  std::string json;
  AppendJson(ModelOf(schema()), bytes_, json);
  return json;
}

}  // namespace dquob
