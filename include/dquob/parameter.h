#ifndef DQUOB_PARAMETER_H_
#define DQUOB_PARAMETER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace dquob {

// One value of a `$name` in a query, or one argument of an action; std::monostate is NULL. It is
// always a value and never SQL. It takes its type from its context, so the text "42" serves beside
// a number or a string.
using Parameter = std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string>;

// The choices of `x IN $name`. A query is refused if a list has more than kMaxListValues.
using ParameterList = std::vector<Parameter>;
inline constexpr size_t kMaxListValues = 100'000;

// What a `$name` stands for: one value, or a list. Read as a Parameter, a list is NULL, so look at
// list() first. Copies share their list, which never changes.
//
//   {{"level", 30}, {"ids", std::vector{1, 2, 3}}, {"sites", ParameterList{"north", "south"}}}
class ParameterValue : public Parameter {
 public:
  using Parameter::Parameter;
  // NOLINTBEGIN(google-explicit-constructor)
  ParameterValue(Parameter value) : Parameter(std::move(value)) {}
  ParameterValue(ParameterList list) : list_(std::make_shared<ParameterList>(std::move(list))) {}
  template <typename T>
  ParameterValue(const std::vector<T>& list)
      : ParameterValue(ParameterList(list.begin(), list.end())) {}
  // NOLINTEND(google-explicit-constructor)

  // Null if this is one value.
  const ParameterList* list() const { return list_.get(); }

  bool operator==(const Parameter& value) const {
    return list_ == nullptr && static_cast<const Parameter&>(*this) == value;
  }
  bool operator==(const ParameterValue& other) const {
    if (other.list_ == nullptr) return *this == static_cast<const Parameter&>(other);
    return list_ == other.list_ || (list_ != nullptr && *list_ == *other.list_);
  }

 private:
  std::shared_ptr<const ParameterList> list_;
};

// By name, without the `$`.
class Parameters : public std::map<std::string, ParameterValue> {
 public:
  using map::map;
  Parameters() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  Parameters(const std::map<std::string, Parameter>& values) : map(values.begin(), values.end()) {}
};

}  // namespace dquob

#endif  // DQUOB_PARAMETER_H_
