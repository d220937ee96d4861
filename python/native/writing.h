// From Python values to records.
#ifndef DQUOB_PYTHON_NATIVE_WRITING_H_
#define DQUOB_PYTHON_NATIVE_WRITING_H_

#include <memory>

#include "base/block_source.h"
#include "dquob/record.h"
#include "dquob/schema.h"
#include "python/native/interpreter.h"

namespace dquob::python {

// A record of `schema`, from a mapping of its fields, from its bytes, or from another Record. An
// array is copied once. A mistake is raised, with the path to its field.
Record ToRecord(const Schema& schema, py::handle value,
                const std::shared_ptr<BlockSource>& blocks = nullptr);

// The same, but for the vectors, which may be missing even if they are required.
Record ToScalars(const Schema& schema, py::handle fields);

// A record whose large arrays Python fills in place.
class Draft {
 public:
  // `shapes` has a tuple for each vector of the root table that is to be lent.
  Draft(const Schema& schema, const std::shared_ptr<BlockSource>& blocks, const py::dict& shapes);
  Draft(Draft&&) noexcept;
  ~Draft();

  // By name.
  py::dict arrays() const;
  // Once. `fields` has the other fields, and the arrays unless they were replaced. Those become
  // read-only. If anything else holds one, or a view of it, the record is a copy.
  Record Finish(py::handle fields);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_WRITING_H_
