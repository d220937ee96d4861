// The parts of the module. python/dquob/_native.pyi states their types.
#ifndef DQUOB_PYTHON_NATIVE_BINDINGS_H_
#define DQUOB_PYTHON_NATIVE_BINDINGS_H_

#include "python/native/interpreter.h"

namespace dquob::python {

void BindSchema(py::module_& module);
void BindRecords(py::module_& module);
void BindKeys(py::module_& module);
void BindStreams(py::module_& module);
void BindNode(py::module_& module);
void BindRecordings(py::module_& module);

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_BINDINGS_H_
