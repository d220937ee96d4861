#ifndef DQUOB_SCHEMA_H_
#define DQUOB_SCHEMA_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/buffer.h"

namespace dquob {

struct SchemaData;

struct SchemaOptions {
  // Where `include` looks, after the folder of the file itself.
  std::vector<std::string> include_dirs;
  // The table that events are. Empty: the schema's `root_type`, or else its only table.
  std::string root_type;
};

// The validated FlatBuffers type of a channel's events. Immutable, cheap to copy and safe to share
// between threads. A default-constructed one may only be assigned to or tested.
class Schema {
 public:
  Schema() = default;

  // Reads a `.fbs` or `.bfbs` file.
  static absl::StatusOr<Schema> FromFile(const std::string& path,
                                         const SchemaOptions& options = {});
  // Parses `.fbs` text. It can `include` any file, so it must not come from a stranger.
  static absl::StatusOr<Schema> FromText(std::string_view text, const SchemaOptions& options = {});
  // Reads the bytes of a `.bfbs`, which need not be trusted.
  static absl::StatusOr<Schema> FromBinary(Bytes bfbs, const SchemaOptions& options = {});

  explicit operator bool() const { return data_ != nullptr; }

  // The root table's qualified name.
  const std::string& name() const;
  // The schema as a `.bfbs`.
  Bytes binary() const;
  // The schema as `.fbs` text.
  std::string ToText() const;
  // A hash of the types that the root reaches, equal under every FlatBuffers version.
  uint64_t fingerprint() const;

  // Checks that untrusted bytes can be read as this type, in time bounded by their size.
  // Allocates only to report a fault.
  absl::Status Verify(Bytes bytes) const;

 private:
  friend struct SchemaData;
  std::shared_ptr<const SchemaData> data_;
};

}  // namespace dquob

#endif  // DQUOB_SCHEMA_H_
