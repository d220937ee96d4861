#include "schemas/compatible.h"

#include <bit>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "schemas/model.h"
#include "schemas/untyped.h"

namespace dquob {
namespace {

// Types are compared in pairs, of which two hostile schemas could make a great many.
constexpr size_t kMaxComparisons = 2'000'000;

template <typename... Pieces>
absl::Status Breaks(const Pieces&... pieces) {
  return absl::FailedPreconditionError(Cat(pieces...));
}

// What a comparison asks of the writer's type.
enum class Demand : uint8_t {
  kMergeable,  // Only that some type could read both; the reader's may have to give way.
  kReadable,
  kFeeds,
  kExtends,
};

// Messages say what changed from the reader's type to the writer's.
class Comparison {
 public:
  Comparison(const SchemaModel& writer, const SchemaModel& reader, Demand demand)
      : writer_(writer), reader_(reader), demand_(demand) {}

  absl::Status Run() {
    const bool identifier_matters =
        !reader_.file_identifier.empty() && (reader_is_fixed() || !writer_.file_identifier.empty());
    if (identifier_matters && reader_.file_identifier != writer_.file_identifier) {
      return Breaks("the file_identifier is '", writer_.file_identifier, "' where the reader has '",
                    reader_.file_identifier, "'");
    }
    Schedule(writer_.root, reader_.root);
    for (; !pending_.empty(); pending_.pop_front()) {
      const auto [written, read] = pending_.front();
      DQUOB_RETURN_IF_ERROR(CompareObjects(writer_.objects[written], reader_.objects[read]));
    }
    return absl::OkStatus();
  }

 private:
  using Pair = std::pair<int32_t, int32_t>;

  bool reader_is_fixed() const { return demand_ != Demand::kMergeable; }

  void Schedule(int32_t written, int32_t read) {
    if (objects_seen_.insert({written, read}).second) pending_.emplace_back(written, read);
  }

  absl::Status Spend(size_t comparisons) {
    comparisons_ += comparisons;
    if (comparisons_ <= kMaxComparisons) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        Cat("comparing the schemas passes the limit of ", kMaxComparisons, " steps"));
  }

  absl::Status CompareObjects(const Object& written, const Object& read) {
    DQUOB_RETURN_IF_ERROR(Spend(1 + written.fields.size() + read.fields.size()));
    std::map<std::string_view, size_t> written_ids;
    for (size_t id = 0; id < written.fields.size(); ++id) {
      if (!written.fields[id].deprecated) written_ids[written.fields[id].name] = id;
    }
    for (size_t id = 0; id < read.fields.size(); ++id) {
      const Field& field = read.fields[id];
      if (field.deprecated) continue;
      const auto namesake = written_ids.find(field.name);
      absl::Status status;
      if (namesake != written_ids.end() && namesake->second != id) {
        status = Breaks("it has id ", namesake->second, " where the reader has ", id);
      } else if (demand_ == Demand::kExtends && namesake == written_ids.end()) {
        status = Breaks("the reader has it, and the writer lacks it");
      } else if (id < written.fields.size() && !written.fields[id].deprecated) {
        status = CompareFields(written.fields[id], field);
      } else {
        status = CheckMayBeAbsent(field);
      }
      if (!status.ok()) return Prefixed(Cat("field '", field.name, "' of ", read.name), status);
    }
    return absl::OkStatus();
  }

  absl::Status CheckMayBeAbsent(const Field& read) const {
    if (read.required && reader_is_fixed()) {
      return Breaks("the reader requires it, and the writer lacks it");
    }
    if (read.no_default && demand_ == Demand::kFeeds) {
      return Breaks("the writer lacks it, and it cannot be NULL in the reader's inferred type; ",
                    "add it, or give the producers a schema that declares it with `= null`");
    }
    return absl::OkStatus();
  }

  // Whether the two agree on what it means for a scalar to be absent.
  absl::Status CompareAbsence(const Field& written, const Field& read) const {
    if (written.optional != read.optional) {
      // A scalar that is always stored is never taken for NULL.
      if (written.no_default || (read.no_default && !reader_is_fixed())) return absl::OkStatus();
      return Breaks("only the ", written.optional ? "writer" : "reader", " has it as optional");
    }
    if (written.default_integer != read.default_integer ||
        std::bit_cast<uint64_t>(written.default_real) !=
            std::bit_cast<uint64_t>(read.default_real)) {
      return Breaks("its default differs");
    }
    return absl::OkStatus();
  }

  absl::Status CompareFields(const Field& written, const Field& read) {
    if (read.required && !written.required && reader_is_fixed()) {
      return Breaks("the reader requires it, and the writer may leave it out");
    }
    // FlatBuffers allows a rename, but here names are what queries and outputs go by: the same
    // position under another name is far more often another column.
    if (written.name != read.name)
      return Breaks("the writer has '", written.name, "' in its place");
    if (IsUntyped(reader_, read.type) != IsUntyped(writer_, written.type)) {
      return CompareWithUntyped(written, read);
    }
    DQUOB_RETURN_IF_ERROR(CompareTypes(written.type, read.type));
    if (written.offset != read.offset) return Breaks("it lies elsewhere in the struct");
    DQUOB_RETURN_IF_ERROR(CompareAbsence(written, read));
    if (read.nested_root >= 0 && written.nested_root >= 0) {
      Schedule(written.nested_root, read.nested_root);
    } else if (read.nested_root >= 0 && reader_is_fixed()) {
      return Breaks("only the reader has it as a nested_flatbuffer");
    }
    return absl::OkStatus();
  }

  // One of the two is an inferred column with no values. Its writer counts as lacking the field.
  absl::Status CompareWithUntyped(const Field& written, const Field& read) const {
    const bool writer_lacks = IsUntyped(writer_, written.type);
    const Field& typed = writer_lacks ? read : written;
    const bool holds_null =
        !IsScalar(typed.type.base) || typed.optional || (typed.no_default && !reader_is_fixed());
    if (holds_null && (writer_lacks ? demand_ != Demand::kExtends : !reader_is_fixed())) {
      return absl::OkStatus();
    }
    return Breaks("it is a column with no values, and so no type, for only the ",
                  writer_lacks ? "writer" : "reader", "; give it one type for all producers");
  }

  absl::Status CompareTypes(const Type& written, const Type& read) {
    const bool is_object = read.base == BaseType::kObject || read.element == BaseType::kObject;
    if (written.base != read.base || written.element != read.element ||
        written.fixed_length != read.fixed_length || (written.index < 0) != (read.index < 0)) {
      return Breaks("it has type ", TypeName(writer_, written), " where the reader has ",
                    TypeName(reader_, read));
    }
    if (written.timestamp != read.timestamp) {
      return Breaks("only the ", written.timestamp ? "writer" : "reader", " has it as a timestamp");
    }
    if (written.counts_days() != read.counts_days()) {
      return Breaks("only the ", written.counts_days() ? "writer" : "reader",
                    " has it as a number of days");
    }
    if (read.index < 0) return absl::OkStatus();
    if (!is_object) return CompareEnums(written.index, read.index);

    const Object& a = writer_.objects[written.index];
    const Object& b = reader_.objects[read.index];
    if (a.is_struct != b.is_struct)
      return Breaks("it is a table for one and a struct for the other");
    if (a.is_struct &&
        (a.size != b.size || a.alignment != b.alignment || a.fields.size() != b.fields.size())) {
      return Breaks("struct ", b.name, " has another layout; a struct can never change");
    }
    Schedule(written.index, read.index);
    return absl::OkStatus();
  }

  // Either side may have values that the other lacks, but none may change its meaning.
  absl::Status CompareEnums(int32_t written_index, int32_t read_index) {
    if (!enums_seen_.insert({written_index, read_index}).second) return absl::OkStatus();
    const Enum& written = writer_.enums[written_index];
    const Enum& read = reader_.enums[read_index];
    DQUOB_RETURN_IF_ERROR(Spend(1 + written.values.size() + read.values.size()));
    if (written.is_union != read.is_union) return Breaks(read.name, " is a union for only one");
    std::map<std::string_view, const EnumValue*> by_name;
    for (const EnumValue& value : written.values) by_name[value.name] = &value;
    for (const EnumValue& value : read.values) {
      const auto namesake = by_name.find(value.name);
      if (namesake != by_name.end() && namesake->second->value != value.value) {
        return Breaks("'", value.name, "' of ", read.name, " has another number");
      }
      const EnumValue* other = FindEnumValue(written, value.value);
      if (other == nullptr) continue;
      if (namesake == by_name.end()) {
        return Breaks("the writer has '", other->name, "' in place of '", value.name, "' of ",
                      read.name);
      }
      const absl::Status status = CompareTypes(other->member, value.member);
      if (!status.ok()) return Prefixed(Cat("member '", value.name, "' of ", read.name), status);
    }
    return absl::OkStatus();
  }

  const SchemaModel& writer_;
  const SchemaModel& reader_;
  const Demand demand_;
  std::deque<Pair> pending_;
  std::set<Pair> objects_seen_;
  std::set<Pair> enums_seen_;
  size_t comparisons_ = 0;
};

}  // namespace

absl::Status CheckReadableAs(const Schema& writer, const Schema& reader) {
  return Comparison(ModelOf(writer), ModelOf(reader), Demand::kReadable).Run();
}

absl::Status CheckExtends(const Schema& writer, const Schema& reader) {
  return Comparison(ModelOf(writer), ModelOf(reader), Demand::kExtends).Run();
}

absl::Status CheckFeeds(const Schema& producer, const Schema& reader) {
  return Comparison(ModelOf(producer), ModelOf(reader), Demand::kFeeds).Run();
}

absl::Status CheckMergeable(const Schema& writer, const Schema& reader) {
  return Comparison(ModelOf(writer), ModelOf(reader), Demand::kMergeable).Run();
}

}  // namespace dquob
