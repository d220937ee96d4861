// From Python values to records.
#ifndef DQUOB_PYTHON_NATIVE_WRITING_H_
#define DQUOB_PYTHON_NATIVE_WRITING_H_

#include "dquob/record.h"
#include "dquob/schema.h"
#include "python/native/interpreter.h"

namespace dquob::python {

// A record of `schema`, from a mapping of its fields, from its bytes, or from another Record. An
// array is copied once. A mistake is raised, with the path to its field.
Record ToRecord(const Schema& schema, py::handle value);

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_WRITING_H_
