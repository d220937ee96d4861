#include "python/native/arrays.h"

#include <array>
#include <bit>
#include <string>
#include <string_view>
#include <utility>

namespace dquob::python {
namespace {

// In the order of BaseType.
constexpr std::array<const char*, 13> kDtypeNames = {"u1", "u1", "?",  "i1", "u1", "i2", "u2",
                                                     "i4", "u4", "i8", "u8", "f4", "f8"};

// These references are never dropped.
struct NumPy {
  py::handle ndarray;
  py::handle dtype;
  py::handle datetime64;
  py::handle timestamp_dtype;
  std::array<py::handle, kDtypeNames.size()> dtypes;
} numpy;

struct Memory {
  Buffer buffer;
  bool is_writable = false;
};

}  // namespace

void BindArrays(py::module_& module) {
  const py::module_ imported = py::module_::import("numpy");
  numpy.ndarray = py::object(imported.attr("ndarray")).release();
  numpy.dtype = py::object(imported.attr("dtype")).release();
  numpy.datetime64 = py::object(imported.attr("datetime64")).release();
  numpy.timestamp_dtype = numpy.dtype("datetime64[ns]").release();
  for (size_t i = 0; i < kDtypeNames.size(); ++i) {
    numpy.dtypes[i] = numpy.dtype(kDtypeNames[i]).release();
  }
  py::class_<Memory>(module, "_Memory", py::buffer_protocol()).def_buffer([](const Memory& memory) {
    const Bytes bytes = memory.buffer.bytes();
    return py::buffer_info(const_cast<uint8_t*>(bytes.data()),
                           static_cast<py::ssize_t>(bytes.size()),
                           /*readonly=*/!memory.is_writable);
  });
}

bool IsPlainArray(py::handle value) { return py::type::handle_of(value).is(numpy.ndarray); }

bool IsFieldOfRecord(py::handle value) {
  return IsPlainArray(value) && py::isinstance<Memory>(value.attr("base"));
}

py::object ToDatetime64(int64_t nanoseconds) { return numpy.datetime64(nanoseconds, "ns"); }

py::object DtypeOf(BaseType scalar) {
  return py::reinterpret_borrow<py::object>(numpy.dtypes[static_cast<size_t>(scalar)]);
}

py::object DtypeOf(const SchemaModel& model, const Type& type) {
  if (type.base == BaseType::kArray) {
    return numpy.dtype(
        py::make_tuple(DtypeOf(model, type.ElementType()), py::make_tuple(type.fixed_length)));
  }
  if (type.timestamp) return py::reinterpret_borrow<py::object>(numpy.timestamp_dtype);
  if (IsScalar(type.base)) return DtypeOf(type.base);
  const Object& object = model.objects[type.index];
  py::list names;
  py::list formats;
  py::list offsets;
  for (const Field& field : object.fields) {
    names.append(ToStr(field.name));
    formats.append(DtypeOf(model, field.type));
    offsets.append(field.offset);
  }
  return numpy.dtype(py::dict(py::arg("names") = names, py::arg("formats") = formats,
                              py::arg("offsets") = offsets, py::arg("itemsize") = object.size));
}

py::object ToMemory(Buffer buffer) { return py::cast(Memory{std::move(buffer)}); }

py::object ToArray(Buffer buffer, py::handle dtype, py::handle shape) {
  return numpy.ndarray(shape, dtype, ToMemory(std::move(buffer)));
}

py::object ToWritableMemory(Buffer buffer) {
  return py::cast(Memory{std::move(buffer), /*is_writable=*/true});
}

py::object ArrayOver(py::handle memory, py::handle dtype, size_t count) {
  return numpy.ndarray(count, dtype, memory);
}

void MakeReadOnly(py::handle memory) { memory.cast<Memory&>().is_writable = false; }

Borrowed::Borrowed(py::handle object)
    : lent_(PyObject_GetBuffer(object.ptr(), &view_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) == 0) {
  if (!lent_) PyErr_Clear();
}

Borrowed::~Borrowed() {
  if (lent_) PyBuffer_Release(&view_);
}

std::optional<BaseType> Borrowed::element() const {
  if (!lent_) return std::nullopt;
  std::string_view format = view_.format == nullptr ? "B" : view_.format;
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  if (format == "?") return BaseType::kBool;
  if (format == "f") return BaseType::kFloat;
  if (format == "d") return BaseType::kDouble;
  if (format.size() != 1 || format.find_first_of("bhilqBHILQ") != 0) return std::nullopt;
  const BaseType byte = format[0] >= 'a' ? BaseType::kInt8 : BaseType::kUint8;
  return static_cast<BaseType>(static_cast<int>(byte) +
                               2 * std::countr_zero(static_cast<size_t>(view_.itemsize)));
}

}  // namespace dquob::python
