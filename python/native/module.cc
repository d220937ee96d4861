#include "base/option_names.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"
#include "python/native/interpreter.h"

// NOLINTNEXTLINE(readability-identifier-naming): the macro chooses the names.
PYBIND11_MODULE(_native, module) {
  namespace python = dquob::python;
  module.doc() = "The native half of dquob. Import what you need from dquob itself.";
  module.attr("version") = DQUOB_VERSION;
  dquob::SetFrontEnd(dquob::FrontEnd::kPython);
  python::ForkGeneration();
  python::BindArrays(module);
  python::BindSchema(module);
  python::BindRecords(module);
  python::BindKeys(module);
  python::BindStreams(module);
  python::BindNode(module);
  python::BindRecordings(module);
  module.def("begin_exit", python::BeginExit);
  module.def("end_callbacks", python::EndCallbacks);
}
