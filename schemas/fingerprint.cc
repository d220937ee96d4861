#include "schemas/fingerprint.h"

#include <bit>
#include <string>

namespace dquob {
namespace {

// 64-bit FNV-1a.
class Hasher {
 public:
  uint64_t value() const { return hash_; }

  template <typename... Values>
  void AddAll(const Values&... values) {
    (Add(values), ...);
  }

 private:
  void AddByte(uint8_t byte) { hash_ = (hash_ ^ byte) * 0x100000001b3; }

  template <typename Number>
  void Add(Number number) {
    for (int shift = 0; shift < 64; shift += 8) {
      AddByte(static_cast<uint8_t>(static_cast<uint64_t>(number) >> shift));
    }
  }
  void Add(const std::string& text) {
    Add(text.size());
    for (const char c : text) AddByte(static_cast<uint8_t>(c));
  }
  void Add(const Type& type) {
    AddAll(type.base, type.element, type.index, type.fixed_length, type.timestamp);
    if (type.counts_days()) Add(true);
  }

  uint64_t hash_ = 0xcbf29ce484222325;
};

}  // namespace

uint64_t Fingerprint(const SchemaModel& model) {
  Hasher hasher;
  hasher.AddAll(model.file_identifier, model.objects.size(), model.enums.size());
  for (const Object& object : model.objects) {
    hasher.AddAll(object.name, object.is_struct, object.size, object.alignment,
                  object.fields.size());
    for (const Field& field : object.fields) {
      hasher.AddAll(field.name, field.type, field.offset, field.default_integer,
                    std::bit_cast<uint64_t>(field.default_real), field.optional, field.required,
                    field.deprecated, field.key, field.nested_root, field.hash);
    }
  }
  for (const Enum& type : model.enums) {
    hasher.AddAll(type.name, type.underlying, type.is_union, type.bit_flags, type.values.size());
    for (const EnumValue& value : type.values) hasher.AddAll(value.name, value.value, value.member);
  }
  return hasher.value();
}

}  // namespace dquob
