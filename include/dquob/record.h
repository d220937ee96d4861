#ifndef DQUOB_RECORD_H_
#define DQUOB_RECORD_H_

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"
#include "dquob/value_view.h"

namespace dquob {

// A verified, immutable FlatBuffer and its type. Copies share the bytes, and may be used from any
// thread. A default-constructed one may only be assigned to or tested.
class Record {
 public:
  Record() = default;

  // Verifies `buffer` and shares it. It is copied only if its address is misaligned for the type.
  static absl::StatusOr<Record> Share(const Schema& schema, const Buffer& buffer);
  // Verifies `bytes` and copies them.
  static absl::StatusOr<Record> Copy(const Schema& schema, Bytes bytes);

  explicit operator bool() const { return schema_ != nullptr; }
  const Schema& schema() const { return *schema_; }
  Bytes bytes() const { return bytes_; }

  // The root as the flatc-generated table `T`, which must be this record's type. Valid for as long
  // as a copy of the record lives.
  template <typename T>
  const T* As() const {
    uint32_t root = 0;
    std::memcpy(&root, bytes_.data(), sizeof(root));
    return reinterpret_cast<const T*>(bytes_.data() + root);
  }

  // The root table and its fields, for reading by name.
  ValueView root() const;
  ValueView operator[](std::string_view name) const { return root()[name]; }

  // One line of JSON.
  std::string ToJson() const;

 private:
  friend class TrustedRecord;
  // Its control block owns the bytes too, so that a copy costs one count and not two.
  std::shared_ptr<const Schema> schema_;
  Bytes bytes_;
};

}  // namespace dquob

#endif  // DQUOB_RECORD_H_
