// From records to Python values.
#ifndef DQUOB_PYTHON_NATIVE_READING_H_
#define DQUOB_PYTHON_NATIVE_READING_H_

#include "dquob/item.h"
#include "dquob/record.h"
#include "python/native/interpreter.h"
#include "schemas/model.h"

namespace dquob::python {

// An Event, as a subclass of Record.
struct EventRecord : Record {
  explicit EventRecord(Event event) : Record(std::move(event.record)), envelope(event.envelope) {}

  Envelope envelope;
};

// A field of the root table. Its arrays are views that keep `record` alive.
py::object ReadField(const Record& record, const Field& field);

py::object ReadAll(const Record& record);

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_READING_H_
