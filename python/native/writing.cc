#include "python/native/writing.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "python/native/arrays.h"
#include "schemas/lookup.h"
#include "schemas/record_draft.h"
#include "schemas/shape_fields.h"
#include "schemas/trusted_record.h"

namespace dquob::python {
namespace {

// Common values are read here. The rest are first made common by dquob._values.
py::object ValueHelper(const char* name) { return py::module_::import("dquob._values").attr(name); }

bool IsRawBytes(py::handle value) {
  return PyBytes_Check(value.ptr()) || PyByteArray_CheckExact(value.ptr());
}

// pandas holds an empty cell as NaN, whatever the column's other cells are.
bool IsNan(PyObject* object) {
  return PyFloat_Check(object) && std::isnan(PyFloat_AS_DOUBLE(object));
}

class Writer {
 public:
  // An array that lies in the record already.
  struct Lent {
    const Field* field = nullptr;
    py::object memory;
    py::object flat;    // NumPy makes it the base of every view.
    py::object shaped;  // The view that is handed out.
  };

  explicit Writer(const Schema& schema, std::shared_ptr<BlockSource> blocks = nullptr)
      : model_(ModelOf(schema)), draft_(schema, std::move(blocks)) {}

  Record Write(py::handle fields) {
    for (const Lent& lent : lent_) {
      if (!fields.contains(ToStr(lent.field->name)))
        draft_.SetNull(draft_.Child(draft_.root(), lent.field->name));
    }
    PutRoot(fields);
    return OrRaise(draft_.Finish());
  }

  Record WriteScalars(py::handle fields) {
    PutRoot(fields);
    return OrRaise(draft_.WithoutVectors());
  }

  void Lend(const py::dict& shapes) {
    std::vector<std::pair<const Field*, size_t>> counts;
    size_t bytes = 0;
    for (const auto& [name, shape] : shapes) {
      const Object& root = model_.root_table();
      const Field& field = root.fields[OrRaise(LookUpField(root, FromStr(name), 0))];
      if (field.type.base != BaseType::kVector || !IsScalar(field.type.element)) {
        Raise(Invalid("'", field.name, "' cannot be borrowed, as it is no vector of numbers"));
      }
      const size_t size = ScalarSize(field.type.element);
      const py::object count = py::module_::import("math").attr("prod")(shape);
      if (count > py::int_((kMaxRecordBytes - bytes) / size)) {
        Raise(absl::ResourceExhaustedError(
            Cat("'", field.name, "' passes FlatBuffers' limit of 2 GiB")));
      }
      bytes += size * counts.emplace_back(&field, count.cast<size_t>()).second;
    }
    draft_.Reserve(bytes + counts.size() * 2 * kMaxAlignment);
    for (const auto& [field, count] : counts) {
      const BaseType element = field->type.element;
      RecordDraft::Loan loan =
          draft_.LendNumbers(draft_.Child(draft_.root(), field->name), element, count);
      OrRaise(draft_.status());
      const py::object memory =
          ToWritableMemory({std::move(loan.owner), {loan.data, count * ScalarSize(element)}});
      const py::object flat = ArrayOver(memory, DtypeOf(model_, field->type.ElementType()), count);
      lent_.push_back({field, memory, flat, flat.attr("reshape")(shapes[ToStr(field->name)])});
    }
  }

  const std::vector<Lent>& lent() const { return lent_; }

 private:
  using Place = RecordDraft::Place;

  void PutRoot(py::handle fields) {
    Put(draft_.root(), {.base = BaseType::kObject, .index = model_.root}, fields);
  }

  bool IsInPlace(Place table, const Field& field, py::handle value) const {
    return table == draft_.root() && std::ranges::any_of(lent_, [&](const Lent& lent) {
             return lent.field == &field && lent.shaped.is(value);
           });
  }

  // The draft keeps the first mistake and then ignores everything, so this goes no deeper than the
  // draft allows, even in a dict that holds itself.
  void Put(Place place, const Type& type, py::handle value) {
    if (!draft_.ok()) return;
    if (IsRawBytes(value) && IsScalar(type.element) && InlineSize(model_, type.ElementType()) > 1) {
      return draft_.Reject(place, Invalid("a value of type ", TypeName(model_, type),
                                          " cannot be bytes; give np.frombuffer(bytes, dtype)"));
    }
    if (PutCommon(place, type, value)) return;
    const py::object common = Convert(place, "common", value);
    if (!common) return;
    if (py::isinstance<py::tuple>(common)) return PutTimes(place, type, common[py::int_(0)]);
    if (PutCommon(place, type, common)) return;
    const bool is_row = IsScalar(type.base) && (PyList_Check(common.ptr()) || IsPlainArray(common));
    draft_.Reject(place, Invalid("a value of type ", TypeName(model_, type), " cannot be a Python ",
                                 Py_TYPE(value.ptr())->tp_name,
                                 is_row ? "; a vector with several axes takes one N-d array" : ""));
  }

  // Null if the helper refuses the value.
  template <typename... Arguments>
  py::object Convert(Place place, const char* helper, const Arguments&... arguments) {
    try {
      return ValueHelper(helper)(arguments...);
    } catch (const py::error_already_set& error) {
      if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
      draft_.Reject(place, Invalid(FromStr(py::str(error.value()))));
      return {};
    }
  }

  bool PutCommon(Place place, const Type& type, py::handle value) {
    PyObject* const object = value.ptr();
    const bool is_series = type.base == BaseType::kVector || type.base == BaseType::kArray;
    if (value.is_none() || (IsNan(object) && !IsReal(type.base))) {
      draft_.SetNull(place);
    } else if (PyLong_Check(object)) {
      PutInteger(place, object);
    } else if (PyFloat_Check(object) && type.timestamp && !is_series) {
      RejectRealTime(place);
    } else if (PyFloat_Check(object)) {
      PutNumber(place, BaseType::kDouble, PyFloat_AS_DOUBLE(object));
    } else if (PyUnicode_Check(object)) {
      draft_.SetText(place, FromStr(value));
    } else if (PyDict_Check(object) && type.base == BaseType::kObject) {
      PutFields(place, model_.objects[type.index], value);
    } else if ((PyList_CheckExact(object) || PyTuple_CheckExact(object)) && is_series) {
      draft_.SetEmpty(place);
      for (const py::handle element : value) Put(draft_.Append(place), type.ElementType(), element);
    } else if ((IsPlainArray(value) || PyBytes_CheckExact(object)) && is_series) {
      return PutArray(place, type, value);
    } else {
      return false;
    }
    return true;
  }

  template <typename T>
  void PutNumber(Place place, BaseType type, T number) {
    draft_.SetNumber(place, type, reinterpret_cast<const uint8_t*>(&number));
  }

  void PutInteger(Place place, PyObject* integer) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (overflow == 0) return PutNumber(place, BaseType::kInt64, number);
    const uint64_t large = PyLong_AsUnsignedLongLong(integer);
    if (PyErr_Occurred() == nullptr) return PutNumber(place, BaseType::kUint64, large);
    PyErr_Clear();
    draft_.Reject(place, absl::OutOfRangeError("the integer does not fit in 64 bits"));
  }

  // It would be seconds, as time.time() gives them, and a whole one would pass for nanoseconds.
  void RejectRealTime(Place place) {
    draft_.Reject(place, Invalid("a timestamp cannot be a float; give a datetime, a datetime64, or "
                                 "nanoseconds as an int"));
  }

  void PutTimes(Place place, const Type& type, const py::object& nanoseconds) {
    if (type.timestamp) return Put(place, type, nanoseconds);
    draft_.Reject(place, Invalid("a value of type ", TypeName(model_, type),
                                 " cannot be a time, as it lacks the attribute `timestamp`"));
  }

  bool PutArray(Place place, const Type& type, py::handle array) {
    const Type element = type.ElementType();
    if (type.base == BaseType::kVector && IsStruct(model_, element) && IsPlainArray(array)) {
      const py::object packed = Convert(place, "packed", array, DtypeOf(model_, element));
      if (!packed) return true;
      const Borrowed structs(packed);
      draft_.SetStructs(place, structs.bytes());
      return true;
    }
    const Borrowed numbers(array);
    const std::optional<BaseType> given = numbers.element();
    if (!given || numbers->ndim == 0) return false;
    if (type.timestamp && IsReal(*given) && numbers->len > 0) {
      RejectRealTime(place);
      return true;
    }
    draft_.SetNumbers(place, *given, numbers.bytes().data(), numbers->len / numbers->itemsize);
    return true;
  }

  void PutFields(Place place, const Object& type, py::handle given) {
    // A copy, as a helper may let another thread in.
    const auto fields = py::reinterpret_borrow<py::dict>(Steal(PyDict_Copy(given.ptr())));
    size_t next = 0;
    std::vector<std::pair<const Field*, py::handle>> vectors;
    for (const auto& [key, value] : fields) {
      if (!py::isinstance<py::str>(key)) {
        return draft_.Reject(place, Invalid("a field's name must be a str"));
      }
      const absl::StatusOr<size_t> id = LookUpField(type, FromStr(key), next);
      if (!id.ok()) return draft_.Reject(place, id.status());
      next = *id + 1;
      const Field& field = type.fields[*id];
      if (field.type.base == BaseType::kUnionTag || field.type.element == BaseType::kUnionTag) {
        continue;
      }
      if (field.type.base == BaseType::kUnion || field.type.element == BaseType::kUnion) {
        PutUnions(draft_.Child(place, field.name), field, fields, value);
      } else if (field.nested_root >= 0 && PyDict_Check(value.ptr())) {
        PutNested(draft_.Child(place, field.name), field, value);
      } else {
        if (!IsInPlace(place, field, value))
          Put(draft_.Child(place, field.name), field.type, value);
        if (field.type.base == BaseType::kVector) vectors.emplace_back(&field, value);
      }
    }
    for (const auto& [field, value] : vectors) PutShape(place, type, *field, fields, value);
  }

  // A shape that was given beside the array stays. One that was carried over from another record,
  // as by `{**event, "x": x.T}`, describes that record's array, and yields to this one's axes.
  void PutShape(Place table, const Object& type, const Field& field, const py::dict& fields,
                py::handle array) {
    const Field* target = FindShapeField(type, field);
    if (target == nullptr || array.is_none() || IsNan(array.ptr()) || !draft_.ok()) return;
    const py::object shape =
        IsPlainArray(array) ? array.attr("shape") : ValueHelper("shape")(array);
    if (const py::object name = ToStr(target->name); fields.contains(name)) {
      const py::object given = fields[name];
      if (py::len(shape) < 2 || (!given.is_none() && !IsFieldOfRecord(given))) return;
    }
    Put(draft_.Child(table, target->name), target->type, shape);
  }

  void PutUnions(Place place, const Field& field, const py::dict& fields, py::handle value) {
    if (value.is_none() || IsNan(value.ptr())) return draft_.SetNull(place);
    const py::object tag_name = ToStr(field.name + "_type");
    if (!fields.contains(tag_name)) {
      return draft_.Reject(place, Invalid("name its member in '", field.name, "_type'"));
    }
    const Enum& type = model_.enums[field.type.index];
    if (field.type.base == BaseType::kUnion) return PutMember(place, type, fields[tag_name], value);
    const py::list tags = fields[tag_name];
    const py::list members = py::reinterpret_borrow<py::object>(value);
    if (tags.size() != members.size()) {
      return draft_.Reject(place, Invalid("'", field.name, "_type' has another length"));
    }
    for (size_t i = 0; i < tags.size(); ++i) {
      PutMember(draft_.Append(place), type, tags[i], members[i]);
    }
  }

  void PutMember(Place place, const Enum& type, py::handle tag, py::handle value) {
    if (value.is_none()) return;
    const absl::StatusOr<const EnumValue*> member = LookUpEnumValue(type, FromStr(py::str(tag)));
    if (!member.ok()) return draft_.Reject(place, member.status());
    Put(draft_.Child(place, (*member)->name), (*member)->member, value);
  }

  void PutNested(Place place, const Field& field, py::handle fields) {
    if (!draft_.ok()) return;
    SchemaModel inner = model_;
    inner.root = field.nested_root;
    if (inner.root != model_.root) inner.file_identifier.clear();
    const Record record = ToRecord(OrRaise(MakeSchema(std::move(inner))), fields);
    draft_.SetNumbers(place, BaseType::kUint8, record.bytes().data(), record.bytes().size());
  }

  const SchemaModel& model_;
  RecordDraft draft_;
  std::vector<Lent> lent_;
};

// Nested FlatBuffers each have a draft of their own, so that no draft bounds their depth.
class Nesting {
 public:
  Nesting() {
    if (++depth_ <= kMaxNesting) return;
    --depth_;
    Raise(absl::ResourceExhaustedError(Cat("FlatBuffers nest deeper than ", kMaxNesting)));
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  static constexpr int kMaxNesting = 16;
  static inline thread_local int depth_ = 0;
};

}  // namespace

Record ToRecord(const Schema& schema, py::handle value,
                const std::shared_ptr<BlockSource>& blocks) {
  const Nesting nesting;
  if (PyDict_Check(value.ptr())) return Writer(schema, blocks).Write(value);
  if (py::isinstance<Record>(value)) {
    const auto& record = value.cast<const Record&>();
    if (&ModelOf(record.schema()) == &ModelOf(schema)) return record;
    if (record.schema().fingerprint() == schema.fingerprint()) {
      return OrRaise(Record::Share(schema, TrustedRecord::ToBuffer(record)));
    }
  } else if (const Borrowed bytes(value); bytes && bytes->itemsize == 1) {
    // The copy is what is verified, since the original may change.
    const BlockSource::Scope scope(blocks.get());
    const Record copy = TrustedRecord::Copy(schema, bytes.bytes());
    OrRaise(schema.Verify(copy.bytes()));
    return copy;
  }
  return Writer(schema, blocks).Write(ValueHelper("fields")(value, Schema(schema)));
}

Record ToScalars(const Schema& schema, py::handle fields) {
  const Nesting nesting;
  return Writer(schema).WriteScalars(PyDict_Check(fields.ptr())
                                         ? py::reinterpret_borrow<py::object>(fields)
                                         : ValueHelper("fields")(fields, Schema(schema)));
}

struct Draft::State {
  State(const Schema& schema, const std::shared_ptr<BlockSource>& blocks)
      : blocks(blocks), writer(schema, blocks) {}

  const std::shared_ptr<BlockSource> blocks;
  Writer writer;
};

Draft::Draft(const Schema& schema, const std::shared_ptr<BlockSource>& blocks,
             const py::dict& shapes)
    : state_(std::make_unique<State>(schema, blocks)) {
  state_->writer.Lend(shapes);
}

Draft::Draft(Draft&&) noexcept = default;
Draft::~Draft() = default;

py::dict Draft::arrays() const {
  py::dict arrays;
  for (const Writer::Lent& lent : state_->writer.lent())
    arrays[ToStr(lent.field->name)] = lent.shaped;
  return arrays;
}

Record Draft::Finish(py::handle fields) {
  const Nesting nesting;
  const std::unique_ptr<State> state = std::move(state_);
  if (state == nullptr)
    Raise(absl::FailedPreconditionError("a copy of this draft has been published"));
  Record record = state->writer.Write(fields);
  bool can_change = false;
  for (const Writer::Lent& lent : state->writer.lent()) {
    // The writer has one reference to each, and the shaped view and the dict have the others.
    const bool is_in_fields =
        lent.shaped.is(py::handle(PyDict_GetItem(fields.ptr(), ToStr(lent.field->name).ptr())));
    can_change |= lent.flat.ref_count() > 2 || lent.shaped.ref_count() > (is_in_fields ? 2 : 1);
    MakeReadOnly(lent.memory);
    for (const py::object& array : {lent.flat, lent.shaped})
      array.attr("flags").attr("writeable") = false;
  }
  if (!can_change) return record;
  const BlockSource::Scope scope(state->blocks.get());
  return TrustedRecord::Copy(record.schema(), record.bytes());
}

}  // namespace dquob::python
