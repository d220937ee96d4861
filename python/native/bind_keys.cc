#include <string>

#include "dquob/security.h"
#include "python/native/bindings.h"

namespace dquob::python {

void BindKeys(py::module_& module) {
  py::class_<PublicKey> key(module, "PublicKey", "A node's identity. str() gives its .pub text.");
  key.def_static(
         "parse", [](const std::string& text) { return OrRaise(PublicKey::FromText(text)); },
         py::arg("text"))
      .def_static(
          "load",
          [](const py::object& path) { return OrRaise(PublicKey::FromFile(FromPath(path))); },
          py::arg("path"))
      .def("__str__", &PublicKey::ToText)
      .def(
          "__eq__", [](const PublicKey& self, const PublicKey& other) { return self == other; },
          py::is_operator())
      .def("__hash__", [](const PublicKey& self) { return py::hash(py::str(self.ToText())); });

  py::class_<KeyPair> pair(module, "KeyPair", "A node's own key, with its secret.");
  pair.def_static("generate", [] { return OrRaise(KeyPair::Generate()); })
      .def_static(
          "parse", [](const std::string& text) { return OrRaise(KeyPair::FromText(text)); },
          py::arg("text"))
      .def_static(
          "load", [](const py::object& path) { return OrRaise(KeyPair::FromFile(FromPath(path))); },
          py::arg("path"), "Reads a .key file, which other users must be unable to read.")
      .def(
          "save",
          [](const KeyPair& self, const py::object& path) { OrRaise(self.Save(FromPath(path))); },
          py::arg("path"), "Writes PATH.key and PATH.pub, unless either exists.")
      .def_property_readonly("public_key", [](const KeyPair& self) { return self.public_key(); });
}

}  // namespace dquob::python
