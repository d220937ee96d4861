#include "python/native/callbacks.h"

#include <cstring>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>

#include "base/status.h"
#include "python/native/arrays.h"
#include "python/native/options.h"
#include "python/native/reading.h"
#include "python/native/writing.h"
#include "schemas/convert.h"

namespace dquob::python {
namespace {

py::object FromArgument(const Function::Argument& argument, Function::Type type) {
  const auto convert = [type]<typename T>(const T& value) -> py::object {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return py::none();
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      return ToStr(value);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return type == Function::Type::kTimestamp ? ToDatetime64(value) : py::int_(value);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return py::cast(value);
    } else {
      // A copy, since the span is only borrowed and Python may keep the array.
      using Number = typename T::value_type;
      return ToArray(Buffer::Own(std::vector<Number>(value.begin(), value.end())),
                     DtypeOf(BaseTypeOf(internal::NumberTypeOf<Number>())), py::int_(value.size()));
    }
  };
  return std::visit(convert, argument);
}

template <typename Number>
std::vector<Number> ToNumbers(py::handle array) {
  const Borrowed numbers(array);
  if (numbers.element() != BaseTypeOf(internal::NumberTypeOf<Number>())) {
    throw py::type_error("the result is not an array of the declared type");
  }
  std::vector<Number> copy(numbers.bytes().size() / sizeof(Number));
  if (!copy.empty()) std::memcpy(copy.data(), numbers.bytes().data(), numbers.bytes().size());
  return copy;
}

Function::Result ToResult(py::handle value, Function::Type type) {
  if (value.is_none()) return {};
  switch (type) {
    case Function::Type::kBool:
      return value.cast<bool>();
    case Function::Type::kInteger:
    case Function::Type::kTimestamp:
      return value.cast<int64_t>();
    case Function::Type::kDouble:
      return value.cast<double>();
    case Function::Type::kString:
      return FromStr(value);
    case Function::Type::kIntegerArray:
      return ToNumbers<int64_t>(value);
    case Function::Type::kFloatArray:
      return ToNumbers<float>(value);
    case Function::Type::kDoubleArray:
      return ToNumbers<double>(value);
  }
  return {};
}

Action::Bound BoundTo(const void* node, const Schema& output, py::object run) {
  return {output, [node, output, run = ShareObject(std::move(run))](const Event& event,
                                                                    std::vector<Record>& out) {
            return CallPython(node, [&] {
              const py::list results = (*run)(EventRecord(event));
              for (const py::handle result : results) out.push_back(ToRecord(output, result));
            });
          }};
}

}  // namespace

void SetCall(Function& function, const void* node, py::object call) {
  function.call =
      [node, call = ShareObject(std::move(call)), types = function.arguments,
       type = function.result](
          std::span<const Function::Argument> arguments) -> absl::StatusOr<Function::Result> {
    Function::Result result;
    DQUOB_RETURN_IF_ERROR(CallPython(node, [&] {
      py::tuple values(arguments.size());
      for (size_t i = 0; i < arguments.size(); ++i)
        values[i] = FromArgument(arguments[i], types[i]);
      result = ToResult(Steal(PyObject_CallObject(call->ptr(), values.ptr())), type);
    }));
    return result;
  };
}

void SetBind(Action& action, const void* node, py::object bind) {
  action.bind = [node, bind = ShareObject(std::move(bind))](
                    const Schema& input,
                    std::span<const Parameter> arguments) -> absl::StatusOr<Action::Bound> {
    Action::Bound bound;
    const absl::Status status = CallPython(node, [&] {
      py::list values;
      for (const Parameter& argument : arguments) values.append(FromParameter(argument));
      const py::tuple made = (*bind)(Schema(input), values);
      bound = BoundTo(node, made[0].cast<Schema>(), made[1]);
    });
    if (!status.ok()) return absl::InvalidArgumentError(status.message());
    return bound;
  };
}

}  // namespace dquob::python
