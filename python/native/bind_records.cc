#include <string>

#include "base/status.h"
#include "dquob/record.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"
#include "python/native/reading.h"
#include "python/native/writing.h"
#include "schemas/lookup.h"
#include "schemas/shape_fields.h"
#include "schemas/trusted_record.h"

namespace dquob::python {
namespace {

absl::StatusOr<const Field*> RootField(const Record& record, py::handle name) {
  if (!py::isinstance<py::str>(name)) return Invalid("a field's name must be a str");
  const Object& table = ModelOf(record.schema()).root_table();
  DQUOB_ASSIGN_OR_RETURN(const size_t id, LookUpField(table, FromStr(name)));
  return &table.fields[id];
}

py::object GetItem(const Record& record, py::handle name) {
  const absl::StatusOr<const Field*> field = RootField(record, name);
  if (field.ok()) return ReadField(record, **field);
  PyErr_SetObject(PyExc_KeyError, ToStr(std::string(field.status().message())).ptr());
  throw py::error_already_set();
}

py::list FieldNames(const Record& record) {
  py::list names;
  for (const Field& field : ModelOf(record.schema()).root_table().fields) {
    if (IsShown(field)) names.append(ToStr(field.name));
  }
  return names;
}

py::bytes BytesOf(const Record& record) {
  return {reinterpret_cast<const char*>(record.bytes().data()), record.bytes().size()};
}

py::tuple EventState(const EventRecord& event) {
  const Envelope& envelope = event.envelope;
  return py::make_tuple(Schema(event.schema()), BytesOf(event), envelope.time_ns, envelope.step,
                        envelope.sequence, ToStr(envelope.producer.name()),
                        envelope.producer.epoch(), envelope.late_time, envelope.late_step);
}

Record RecordFromState(const py::tuple& state) {
  return ToRecord(state[0].cast<Schema>(), state[1]);
}

EventRecord EventFromState(const py::tuple& state) {
  return EventRecord(
      {{state[2].cast<int64_t>(), state[3].cast<int64_t>(), state[4].cast<uint64_t>(),
        Producer(FromStr(state[5]), state[6].cast<uint64_t>()), state[7].cast<bool>(),
        state[8].cast<bool>()},
       RecordFromState(state)});
}

}  // namespace

void BindRecords(py::module_& module) {
  py::class_<Record> record(module, "Record", "A verified FlatBuffer, read as a mapping.");
  record.def("__getitem__", GetItem)
      .def("__contains__",
           [](const Record& self, py::handle name) { return RootField(self, name).ok(); })
      .def("__iter__", [](const Record& self) { return py::iter(FieldNames(self)); })
      .def("__len__", [](const Record& self) { return FieldNames(self).size(); })
      .def("__bytes__", BytesOf)
      .def("__repr__",
           [](py::handle self) {
             return py::str("{}({!r})")
                 .format(py::type::handle_of(self).attr("__name__"),
                         ReadAll(self.cast<const Record&>()));
           })
      .def(
          "__eq__",
          [](const Record& self, py::handle other) {
            return py::module_::import("dquob._values").attr("equal")(ReadAll(self), other);
          },
          py::is_operator())
      .def_property_readonly("schema", [](const Record& self) { return self.schema(); })
      .def_property_readonly(
          "buffer",
          [](const Record& self) {
            return py::memoryview(ToMemory(TrustedRecord::ToBuffer(self)));
          },
          "The FlatBuffer itself, with no copy.")
      .def("to_dict", ReadAll, "Every field. Arrays are still views.")
      .def(
          "to_xarray",
          [](py::handle self, py::handle dims) {
            return py::module_::import("dquob._datasets").attr("of_record")(self, dims);
          },
          py::kw_only(), py::arg("dims") = py::none(),
          "The fields as an xarray Dataset. `dims` is as for Subscription.to_xarray.")
      .def(
          "to_json", [](const Record& self) { return ToStr(self.ToJson()); }, "One line of JSON.")
      .def(py::pickle(
          [](const Record& self) { return py::make_tuple(Schema(self.schema()), BytesOf(self)); },
          &RecordFromState));
  const py::object mapping = py::module_::import("collections.abc").attr("Mapping");
  for (const char* name : {"get", "keys", "items", "values"})
    record.attr(name) = mapping.attr(name);
  mapping.attr("register")(record);

  using Self = const EventRecord&;
  py::class_<EventRecord, Record> event(module, "Event", "A record, and what came beside it.");
  event
      .def_property_readonly(
          "time", [](Self self) { return ToDatetime64(self.envelope.time_ns); }, "`_time`, in UTC.")
      .def_property_readonly(
          "time_ns", [](Self self) { return self.envelope.time_ns; },
          "`_time`, in nanoseconds since 1970.")
      .def_property_readonly(
          "step", [](Self self) { return self.envelope.step; }, "`_step`: logical time.")
      .def_property_readonly(
          "sequence", [](Self self) { return self.envelope.sequence; },
          "`_seq`: from 0, for each producer.")
      .def_property_readonly(
          "source", [](Self self) { return ToStr(self.envelope.producer.name()); },
          "`_source`: the producer's name.")
      .def_property_readonly(
          "epoch", [](Self self) { return self.envelope.producer.epoch(); },
          "Differs between any two runs of publishers.")
      .def_property_readonly(
          "late_time", [](Self self) { return self.envelope.late_time; },
          "Whether `time` was behind the channel's progress.")
      .def_property_readonly(
          "late_step", [](Self self) { return self.envelope.late_step; },
          "Whether `step` was behind the channel's progress.")
      .def(py::pickle(&EventState, &EventFromState));
}

}  // namespace dquob::python
