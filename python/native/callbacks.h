// Functions and actions that are written in Python. `node` is as for CallPython.
#ifndef DQUOB_PYTHON_NATIVE_CALLBACKS_H_
#define DQUOB_PYTHON_NATIVE_CALLBACKS_H_

#include <string>
#include <vector>

#include "dquob/extension.h"
#include "python/native/interpreter.h"

namespace dquob::python {

// `call` must give None, or just the Python type or the dtype that `function.result` names. A
// timestamp comes to it as a datetime64, and goes back as nanoseconds.
void SetCall(Function& function, const void* node, py::object call);

// `bind(input_schema, arguments)` gives the output's schema and `run`, and `run(event)` a list.
void SetBind(Action& action, const void* node, py::object bind);

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_CALLBACKS_H_
