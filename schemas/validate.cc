#include "schemas/validate.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "schemas/type_importer.h"

namespace dquob {
namespace {

bool InRange(int32_t index, size_t size) { return index >= 0 && std::cmp_less(index, size); }

absl::Status InField(const Object& object, const Field& field, const absl::Status& status) {
  return status.ok() ? status : Prefixed(Cat("field '", field.name, "' of ", object.name), status);
}

bool IndexIsValid(const SchemaModel& model, const Type& type) {
  if (type.base == BaseType::kObject || type.element == BaseType::kObject) {
    return InRange(type.index, model.objects.size());
  }
  return type.index == -1 || InRange(type.index, model.enums.size());
}

// Enough to make it safe to follow every reference.
absl::Status CheckIndexes(const SchemaModel& model) {
  if (!InRange(model.root, model.objects.size())) return Invalid("the schema has no root table");
  for (const Object& object : model.objects) {
    for (const Field& field : object.fields) {
      if (!IndexIsValid(model, field.type) ||
          (field.nested_root != -1 && !InRange(field.nested_root, model.objects.size()))) {
        return InField(object, field, Invalid("its type is not in the schema"));
      }
    }
  }
  for (const Enum& type : model.enums) {
    for (const EnumValue& value : type.values) {
      if (!IndexIsValid(model, value.member)) {
        return Invalid("member '", value.name, "' of ", type.name, " is not in the schema");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckUnionMember(const Enum& type, EnumValue& value) {
  const BaseType base = value.member.base;
  if (!type.is_union || value.value == 0) {
    value.member = {};
  } else if (base == BaseType::kString) {
    value.member = {.base = base};
  } else if (base == BaseType::kObject) {
    value.member = {.base = base, .index = value.member.index};
  } else {
    return Invalid("member '", value.name, "' of ", type.name, " is not a table, struct or string");
  }
  return absl::OkStatus();
}

absl::Status CheckEnum(Enum& type) {
  if (type.underlying == BaseType::kUnionTag) type.underlying = BaseType::kUint8;
  if (type.is_union && type.underlying != BaseType::kUint8) {
    return Invalid("union ", type.name, " has a tag type of its own; only ubyte is supported");
  }
  if (!IsInteger(type.underlying)) return Invalid("enum ", type.name, " is not of an integer type");
  std::stable_sort(type.values.begin(), type.values.end(), [&](const auto& a, const auto& b) {
    return IntegerLess(type.underlying, a.value, b.value);
  });
  std::set<std::string_view> names;
  for (EnumValue& value : type.values) {
    if (!IntegerFits(type.underlying, value.value)) {
      return Invalid("value '", value.name, "' is out of range for ", type.name);
    }
    if (!names.insert(value.name).second) {
      return Invalid(type.name, " has two values named '", value.name, "'");
    }
    if (type.is_union && FindEnumValue(type, value.value) != &value) {
      return Invalid("union ", type.name, " has two members numbered ", value.value);
    }
    DQUOB_RETURN_IF_ERROR(CheckUnionMember(type, value));
    type.bit_flags &= !type.is_union && std::has_single_bit(static_cast<uint64_t>(value.value));
  }
  return absl::OkStatus();
}

absl::Status CheckType(const SchemaModel& model, Type& type) {
  if (type.base > BaseType::kArray) {
    return Invalid("64-bit offsets (offset64, vector64) and newer types are not supported");
  }
  const bool is_series = type.base == BaseType::kVector || type.base == BaseType::kArray;
  if (!is_series && type.element != BaseType::kNone) return Invalid("it cannot have elements");
  if (type.base != BaseType::kArray) {
    type.fixed_length = 0;
  } else if (type.fixed_length == 0) {
    return Invalid("an array needs at least one element");
  }

  const BaseType leaf = is_series ? type.element : type.base;
  if (leaf == BaseType::kNone || leaf >= BaseType::kArray) return Invalid("it has no valid type");
  if (leaf == BaseType::kVector)
    return Invalid("a vector cannot hold vectors; wrap them in tables");
  type.timestamp &= leaf == BaseType::kInt64 && type.index < 0;
  type.days &= leaf == BaseType::kInt64 && type.index < 0;
  type.duration &= leaf == BaseType::kInt64 && type.index < 0 && !type.timestamp && !type.days;
  if (leaf == BaseType::kObject) return absl::OkStatus();
  const Enum* named = type.index < 0 ? nullptr : &model.enums[type.index];
  if (leaf == BaseType::kUnion || leaf == BaseType::kUnionTag) {
    if (named == nullptr || !named->is_union) return Invalid("its type is not a union");
  } else if (named != nullptr && named->underlying != leaf) {
    return Invalid("its type differs from that of enum ", named->name);
  }
  return absl::OkStatus();
}

absl::Status CheckSettings(const SchemaModel& model, bool in_struct, Field& field) {
  const BaseType base = field.type.base;
  field.optional &= IsScalar(base) && !in_struct;
  field.deprecated &= !in_struct;
  field.required &= !IsScalar(base) && !in_struct && !field.deprecated;
  const bool has_default = IsScalar(base) && !in_struct && !field.optional;
  field.no_default &= has_default && base != BaseType::kUnionTag;
  if (!has_default || IsReal(base)) field.default_integer = 0;
  if (!has_default || !IsReal(base)) field.default_real = 0;
  if (base == BaseType::kBool) field.default_integer = field.default_integer != 0 ? 1 : 0;
  if (base == BaseType::kFloat) field.default_real = static_cast<float>(field.default_real);
  if (std::isnan(field.default_real)) field.default_real = std::numeric_limits<double>::quiet_NaN();
  if (!IntegerFits(base, field.default_integer)) return Invalid("its default is out of range");
  if (field.nested_root >= 0 &&
      (base != BaseType::kVector || field.type.element != BaseType::kUint8 ||
       model.objects[field.nested_root].is_struct)) {
    return Invalid("a nested_flatbuffer must be a [ubyte] that holds a table");
  }
  return absl::OkStatus();
}

absl::Status CheckTableField(Object& table, size_t id) {
  Field& field = table.fields[id];
  if (field.offset != 4 + 2 * id) return Invalid("its slot does not match its id");
  if (field.type.base == BaseType::kArray) return Invalid("only a struct can hold a fixed array");
  const bool is_vector = field.type.element == BaseType::kUnion;
  if (field.type.base != BaseType::kUnion && !is_vector) return absl::OkStatus();

  Type tag_type = field.type;
  (is_vector ? tag_type.element : tag_type.base) = BaseType::kUnionTag;
  if (id == 0 || table.fields[id - 1].type != tag_type) {
    return Invalid("a union must directly follow its _type field");
  }
  Field& tag = table.fields[id - 1];
  tag.deprecated = field.deprecated;
  tag.required = is_vector && field.required;
  tag.optional = false;
  tag.default_integer = 0;
  return absl::OkStatus();
}

// `end` is where the field before this one ends.
absl::Status CheckStructField(const SchemaModel& model, const Object& object, const Field& field,
                              size_t& end) {
  const Type leaf = field.type.base == BaseType::kArray ? field.type.ElementType() : field.type;
  if (!IsScalar(leaf.base) && !IsStruct(model, leaf)) {
    return Invalid("a struct can hold only scalars, structs and arrays of them");
  }
  const size_t alignment = InlineAlignment(model, field.type);
  if (field.offset % alignment != 0 || alignment > object.alignment) {
    return Invalid("it is misaligned");
  }
  if (field.offset < end) return Invalid("it overlaps the field before it");
  end = field.offset + InlineSize(model, field.type);
  return end <= object.size ? absl::OkStatus() : Invalid("it ends beyond the struct");
}

absl::Status CheckSize(Object& object) {
  if (!object.is_struct) {
    object.size = 0;
    object.alignment = 1;
    if (object.fields.size() <= kMaxTableFields) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        Cat("table ", object.name, " passes FlatBuffers' limit of ", kMaxTableFields, " fields"));
  }
  if (object.size > kMaxStructBytes) {
    return absl::ResourceExhaustedError(
        Cat("struct ", object.name, " passes the limit of ", kMaxStructBytes, " bytes"));
  }
  if (!std::has_single_bit(object.alignment) || object.alignment > kMaxAlignment ||
      object.size == 0 || object.size % object.alignment != 0 || object.fields.empty()) {
    return Invalid("struct ", object.name, " has an impossible size or alignment");
  }
  return absl::OkStatus();
}

absl::Status CheckFields(const SchemaModel& model, Object& object) {
  std::set<std::string_view> names;
  size_t end = 0;
  for (size_t id = 0; id < object.fields.size(); ++id) {
    Field& field = object.fields[id];
    if (!names.insert(field.name).second) {
      return Invalid(object.name, " has two fields named '", field.name, "'");
    }
    absl::Status status = CheckType(model, field.type);
    if (status.ok()) status = CheckSettings(model, object.is_struct, field);
    if (status.ok()) {
      status = object.is_struct ? CheckStructField(model, object, field, end)
                                : CheckTableField(object, id);
    }
    DQUOB_RETURN_IF_ERROR(InField(object, field, status));
  }
  return absl::OkStatus();
}

// How many structs deep `index` goes, or more than `room` if that is too many. A struct that
// contains itself runs out of room too.
int StructDepth(const SchemaModel& model, int32_t index, int room, std::vector<int>& known) {
  if (known[index] != 0) return known[index];
  if (room == 0) return 1;
  int depth = 1;
  for (const Field& field : model.objects[index].fields) {
    if (field.type.base != BaseType::kObject && field.type.element != BaseType::kObject) continue;
    depth = std::max(depth, 1 + StructDepth(model, field.type.index, room - 1, known));
    if (depth > room) return depth;
  }
  return known[index] = depth;
}

absl::Status CheckStructDepths(const SchemaModel& model) {
  std::vector<int> known(model.objects.size());
  for (int32_t i = 0; std::cmp_less(i, model.objects.size()); ++i) {
    if (model.objects[i].is_struct &&
        StructDepth(model, i, kMaxStructDepth, known) > kMaxStructDepth) {
      return Invalid("struct ", model.objects[i].name,
                     " contains itself, or nests deeper than the limit of ", kMaxStructDepth);
    }
  }
  return absl::OkStatus();
}

void MakeNamesUnique(SchemaModel& model) {
  std::map<std::string, int> last_suffix;
  std::vector<std::string*> clashing;
  const auto claim = [&](std::string& name) {
    if (!last_suffix.emplace(name, 1).second) clashing.push_back(&name);
  };
  for (Object& object : model.objects) claim(object.name);
  for (Enum& type : model.enums) claim(type.name);
  for (std::string* name : clashing) {
    int& suffix = last_suffix[*name];
    const std::string stem = *name;
    while (!last_suffix.emplace(*name, 1).second) *name = Cat(stem, "_", ++suffix);
  }
}

// The types that the root needs, numbered in the order in which it reaches them.
SchemaModel Reachable(const SchemaModel& model) {
  SchemaModel reached{.file_identifier = model.file_identifier};
  const Type root{.base = BaseType::kObject, .index = model.root};
  reached.root = TypeImporter(reached).Import(model, root).index;
  return reached;
}

}  // namespace

absl::StatusOr<SchemaModel> Validated(const SchemaModel& model) {
  DQUOB_RETURN_IF_ERROR(CheckIndexes(model));
  if (model.root_table().is_struct) {
    return Invalid("the root type ", model.root_table().name, " is a struct; it must be a table");
  }
  if (!model.file_identifier.empty() && model.file_identifier.size() != 4) {
    return Invalid("a file_identifier must have exactly four bytes");
  }

  SchemaModel reached = Reachable(model);
  for (Enum& type : reached.enums) DQUOB_RETURN_IF_ERROR(CheckEnum(type));
  for (Object& object : reached.objects) DQUOB_RETURN_IF_ERROR(CheckSize(object));
  for (Object& object : reached.objects) DQUOB_RETURN_IF_ERROR(CheckFields(reached, object));
  DQUOB_RETURN_IF_ERROR(CheckStructDepths(reached));
  // The checks sort a union's members and drop some, which changes what is reached, and when.
  reached = Reachable(reached);
  MakeNamesUnique(reached);
  return reached;
}

}  // namespace dquob
