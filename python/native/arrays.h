// NumPy, reached through the buffer protocol and its Python interface alone, so that one build
// works with every version of it.
#ifndef DQUOB_PYTHON_NATIVE_ARRAYS_H_
#define DQUOB_PYTHON_NATIVE_ARRAYS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "dquob/buffer.h"
#include "python/native/interpreter.h"
#include "schemas/model.h"

namespace dquob::python {

// Imports NumPy, and defines the type that owns a view's memory.
void BindArrays(py::module_& module);

bool IsPlainArray(py::handle value);
// Whether `value` is an array that ToArray made, and so a field of some record.
bool IsFieldOfRecord(py::handle value);

py::object ToDatetime64(int64_t nanoseconds);

// The dtype of a scalar, timestamp, fixed array or struct.
py::object DtypeOf(const SchemaModel& model, const Type& type);
py::object DtypeOf(BaseType scalar);

// An object that lends `buffer`, read-only, through the buffer protocol.
py::object ToMemory(Buffer buffer);

// A read-only array over `buffer`, which it keeps alive.
py::object ToArray(Buffer buffer, py::handle dtype, py::handle shape);

// An object that lends `buffer` for writing, until MakeReadOnly, and the flat array over it.
py::object ToWritableMemory(Buffer buffer);
py::object ArrayOver(py::handle memory, py::handle dtype, size_t count);
void MakeReadOnly(py::handle memory);

// The memory of an object that lends it as one C-ordered block.
class Borrowed {
 public:
  explicit Borrowed(py::handle object);
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed();

  explicit operator bool() const { return lent_; }
  const Py_buffer* operator->() const { return &view_; }
  Bytes bytes() const {
    return {static_cast<const uint8_t*>(view_.buf), static_cast<size_t>(view_.len)};
  }
  // Empty unless the elements are numbers that a record can hold, in this machine's byte order.
  std::optional<BaseType> element() const;

 private:
  Py_buffer view_{};
  bool lent_;
};

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_ARRAYS_H_
