#ifndef DQUOB_PYTHON_NATIVE_REPORTS_H_
#define DQUOB_PYTHON_NATIVE_REPORTS_H_

#include "dquob/report.h"
#include "python/native/interpreter.h"

namespace dquob::python {

// Dicts and lists, with the names that the structs have.
py::object ToDict(const NodeStats& from);
py::object ToDict(const ChannelInfo& from);

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_REPORTS_H_
