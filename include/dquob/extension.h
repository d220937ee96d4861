// Native code that queries can call. Give it to Node::Register. For the same from a shared library,
// see dquob/plugin.h.
//
// An error that a function or action returns, or an exception that it throws, costs one event: the
// rule reports a Gap with the message, and goes on.
#ifndef DQUOB_EXTENSION_H_
#define DQUOB_EXTENSION_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/item.h"
#include "dquob/parameter.h"
#include "dquob/record.h"
#include "dquob/schema.h"

namespace dquob {

// A function for use in expressions.
struct Function {
  enum class Type : uint8_t {
    kBool,
    kInteger,    // int64_t
    kDouble,     // double
    kString,     // std::string_view in, std::string out
    kTimestamp,  // int64_t: nanoseconds since 1970
    // std::span in, std::vector out.
    kIntegerArray,
    kFloatArray,
    kDoubleArray,
  };

  // Holds its declared type, or std::monostate for NULL. Borrowed until the call returns.
  using Argument =
      std::variant<std::monostate, bool, int64_t, double, std::string_view,
                   std::span<const int64_t>, std::span<const float>, std::span<const double>>;
  // Must hold the declared type, or std::monostate for NULL.
  using Result = std::variant<std::monostate, bool, int64_t, double, std::string,
                              std::vector<int64_t>, std::vector<float>, std::vector<double>>;

  std::string name;
  std::vector<Type> arguments;  // Numbers are converted to these.
  Type result = Type::kDouble;
  // Promises that the result depends only on the arguments, and that a call has no other effect.
  // Only then may calls be reordered, merged or left out.
  bool pure = false;
  // Unless this is set, a NULL argument gives NULL without a call.
  bool takes_null = false;
  // Called wherever rules run, and by several threads at once if several rules use it. A pure
  // function of constants may also be called while a query is compiled.
  std::function<absl::StatusOr<Result>(std::span<const Argument> arguments)> call;
  // Lets a later function of this name, which also has this set, take its place. Queries that are
  // running keep the old one; a rule takes the new one when it is deployed again.
  bool replaceable = false;
};

// What `THEN FUNC name(argument, ...)` runs on each of a rule's results.
struct Action {
  // The action as one rule uses it.
  struct Bound {
    // The type of what `run` gives. If it is not set, the input's.
    Schema output;
    // Appends to `out`, which starts empty, the records that take the event's place: `event.record`
    // to forward it, none to drop it, or new ones. Each gets the event's envelope. After an error
    // none is used. One thread calls it at a time, in the order of the events, so it may keep
    // state.
    std::function<absl::Status(const Event& event, std::vector<Record>& out)> run;
  };

  std::string name;
  // Promises that what `run` gives depends only on the event and the arguments, and that it has no
  // other effect. Rules that would do the same work may then share it.
  bool pure = false;
  // Called each time a rule that names the action is compiled: to be deployed, explained or given
  // new parameter values. It may be called on any thread, and on several at once. An error refuses
  // the rule. `arguments` are the values of the constants in the parentheses.
  std::function<absl::StatusOr<Bound>(const Schema& input, std::span<const Parameter> arguments)>
      bind;
  bool replaceable = false;  // As a Function's.
};

}  // namespace dquob

#endif  // DQUOB_EXTENSION_H_
