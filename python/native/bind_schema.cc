#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "dquob/schema.h"
#include "pybind11/stl.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"
#include "python/native/writing.h"
#include "schemas/model.h"
#include "schemas/shape_fields.h"

namespace dquob::python {
namespace {

SchemaOptions ToSchemaOptions(const py::iterable& include_dirs, const std::string& root_type) {
  if (py::isinstance<py::str>(include_dirs)) throw py::type_error("include_dirs must be a list");
  SchemaOptions options{.root_type = root_type};
  for (const py::handle folder : include_dirs) options.include_dirs.push_back(FromPath(folder));
  return options;
}

// `objects` are those of dquob._infer, with the root last.
Schema FromObjects(const py::list& objects) {
  SchemaModel model;
  for (const py::handle given : objects) {
    Object& object = model.objects.emplace_back();
    object.name = FromStr(given.attr("name"));
    object.size = given.attr("size").cast<uint32_t>();
    object.alignment = given.attr("alignment").cast<uint32_t>();
    object.is_struct = object.size != 0;
    for (const py::handle member : given.attr("members")) {
      const py::object type = member.attr("type");
      Field field{.name = FromStr(member.attr("name")),
                  .type = {.base = static_cast<BaseType>(type.attr("base").cast<uint8_t>()),
                           .element = static_cast<BaseType>(type.attr("element").cast<uint8_t>()),
                           .index = type.attr("target").cast<int32_t>(),
                           .fixed_length = type.attr("length").cast<uint16_t>(),
                           .timestamp = type.attr("timestamp").cast<bool>(),
                           .days = type.attr("days").cast<bool>()},
                  .offset = member.attr("offset").cast<uint16_t>()};
      if (object.is_struct) {
        object.fields.push_back(std::move(field));
      } else {
        field.optional = IsScalar(field.type.base);
        AppendField(object, std::move(field));
      }
    }
  }
  model.root = static_cast<int32_t>(model.objects.size()) - 1;
  return OrRaise(MakeSchema(std::move(model)));
}

py::dict FieldTypes(const Schema& schema) {
  const SchemaModel& model = ModelOf(schema);
  py::dict types;
  for (const Field& field : model.root_table().fields) {
    if (!IsShown(field)) continue;
    const char* const time = IsScalar(field.type.base) ? "timestamp" : "[timestamp]";
    types[ToStr(field.name)] = ToStr(field.type.timestamp ? time : TypeName(model, field.type));
  }
  return types;
}

// For each root field that is read as a number or a time: its dtype, and whether it can be NULL.
py::dict ScalarColumns(const Schema& schema) {
  const SchemaModel& model = ModelOf(schema);
  py::dict columns;
  for (const Field& field : model.root_table().fields) {
    if (field.deprecated || !IsScalar(field.type.base) || field.type.index >= 0) continue;
    columns[ToStr(field.name)] = py::make_tuple(DtypeOf(model, field.type), field.optional);
  }
  return columns;
}

py::bytes BinaryOf(const Schema& schema) {
  return {reinterpret_cast<const char*>(schema.binary().data()), schema.binary().size()};
}

Schema SchemaFromBinary(const py::buffer& bfbs, const std::string& root_type) {
  const Borrowed bytes(bfbs);
  return OrRaise(Schema::FromBinary(bytes.bytes(), {.root_type = root_type}));
}

}  // namespace

void BindSchema(py::module_& module) {
  py::class_<Schema> schema(module, "Schema", "The FlatBuffers type of a channel's events.");
  schema
      .def_static(
          "load",
          [](const py::object& path, const py::iterable& include_dirs, const std::string& root) {
            return OrRaise(Schema::FromFile(FromPath(path), ToSchemaOptions(include_dirs, root)));
          },
          py::arg("path"), py::kw_only(), py::arg("include_dirs") = py::tuple(),
          py::arg("root_type") = "", "Reads a .fbs or .bfbs file.")
      .def_static(
          "parse",
          [](const std::string& text, const py::iterable& include_dirs, const std::string& root) {
            return OrRaise(Schema::FromText(text, ToSchemaOptions(include_dirs, root)));
          },
          py::arg("text"), py::kw_only(), py::arg("include_dirs") = py::tuple(),
          py::arg("root_type") = "", "Parses .fbs text, which can include any file.")
      .def_static("from_binary", SchemaFromBinary, py::arg("bfbs"), py::kw_only(),
                  py::arg("root_type") = "", "Reads a .bfbs, which need not be trusted.")
      .def_static(
          "infer",
          [](const py::object& example, const py::str& name) {
            return FromObjects(py::module_::import("dquob._infer").attr("objects")(example, name));
          },
          py::arg("example"), py::kw_only(), py::arg("name") = "Event",
          "The type of events like `example`, a mapping of values or of types.")
      .def(
          "record",
          [](const Schema& schema, py::handle fields) { return ToRecord(schema, fields); },
          py::arg("value"),
          "Builds a record from a mapping of its fields, or verifies and copies its bytes.")
      .def_property_readonly(
          "name", [](const Schema& self) { return ToStr(self.name()); },
          "The root table's qualified name.")
      .def_property_readonly("fields", FieldTypes,
                             "The name and type of each field of the root table.")
      .def_property_readonly(
          "text", [](const Schema& self) { return ToStr(self.ToText()); },
          "The schema as .fbs text.")
      .def_property_readonly("binary", BinaryOf, "The schema as a .bfbs.")
      .def("_scalar_columns", ScalarColumns)
      .def(
          "__eq__",
          [](const Schema& self, const Schema& other) {
            return self.fingerprint() == other.fingerprint();
          },
          py::is_operator())
      .def("__hash__", [](const Schema& self) { return self.fingerprint() >> 4; })
      .def("__repr__",
           [](const Schema& self) {
             return py::str("<Schema {!r} {!r}>").format(ToStr(self.name()), FieldTypes(self));
           })
      .def(py::pickle(&BinaryOf, [](const py::bytes& bfbs) { return SchemaFromBinary(bfbs, ""); }));
}

}  // namespace dquob::python
