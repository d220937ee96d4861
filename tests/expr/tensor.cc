#include "tests/expr/tensor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/expr/rig.h"

namespace dquob::tensor {
namespace {

// In the order of BaseType, from kBool.
constexpr const char* kTypeNames[] = {"bool",   "int8",  "uint8",  "int16",   "uint16", "int32",
                                      "uint32", "int64", "uint64", "float32", "float64"};

size_t CountOf(const Index& shape) {
  size_t count = 1;
  for (const size_t length : shape) count *= length;
  return count;
}

}  // namespace

Number Tensor::At(const Index& position) const {
  size_t flat = 0;
  for (size_t i = 0; i < shape.size(); ++i) {
    flat = flat * shape[i] + (shape[i] == 1 ? 0 : position[position.size() - shape.size() + i]);
  }
  return values.at(flat);
}

std::vector<Index> Positions(const Index& shape) {
  std::vector<Index> positions(CountOf(shape), shape);
  for (size_t flat = 0; flat < positions.size(); ++flat) {
    size_t rest = flat;
    for (size_t i = shape.size(); i-- > 0; rest /= shape[i]) positions[flat][i] = rest % shape[i];
  }
  return positions;
}

Tensor Tabulate(std::string sql, const Index& shape,
                const std::function<Number(const Index&)>& element) {
  Tensor tensor{.sql = std::move(sql), .shape = shape};
  for (const Index& position : Positions(shape)) tensor.values.push_back(element(position));
  return tensor;
}

std::string ListOf(const Index& numbers) {
  return absl::StrCat("[", absl::StrJoin(numbers, ", "), "]");
}

BaseType Maker::AnyInteger() {
  return static_cast<BaseType>(static_cast<size_t>(BaseType::kInt8) + Below(8));
}

BaseType Maker::AnyNumber() {
  if (Below(5) >= 2) return AnyInteger();
  return Below(2) == 0 ? BaseType::kFloat : BaseType::kDouble;
}

Index Maker::AnyShape() {
  Index shape(1 + Below(4));
  for (size_t& length : shape) length = Below(25) == 0 ? 0 : 1 + Below(4);
  if (Below(3) == 0) shape[Below(shape.size())] = 15 + Below(shape.size() > 2 ? 20 : 90);
  if (shape.size() < 3 && CountOf(shape) < 8 && Below(3) == 0) {
    shape[Below(shape.size())] = 1000 + Below(1300);
  }
  return shape;
}

Number Maker::Append(BaseType type, size_t nan_one_in) {
  const auto put = [&]<typename T>(T value) {
    const auto* first = reinterpret_cast<const uint8_t*>(&value);
    bytes_.insert(bytes_.end(), first, first + sizeof(value));
    return static_cast<Number>(value);
  };
  // Either near zero, or anywhere in a narrow type.
  const int64_t whole =
      Below(2) == 0 ? static_cast<int64_t>(Below(12)) - 2 : static_cast<int64_t>(random_()) >> 24;
  double real = values_ == Values::kExact ? (static_cast<double>(Below(400)) - 200) / 8
                                          : std::ldexp(static_cast<double>(random_()), -60) - 8;
  if (nan_one_in != 0 && Below(nan_one_in) == 0) real = std::nan("");
  switch (type) {
    case BaseType::kBool:
      return put(Below(2) == 0);
    case BaseType::kInt8:
      return put(static_cast<int8_t>(whole));
    case BaseType::kUint8:
      return put(static_cast<uint8_t>(whole));
    case BaseType::kInt16:
      return put(static_cast<int16_t>(whole));
    case BaseType::kUint16:
      return put(static_cast<uint16_t>(whole));
    case BaseType::kInt32:
      return put(static_cast<int32_t>(whole));
    case BaseType::kUint32:
      return put(static_cast<uint32_t>(whole));
    case BaseType::kInt64:
      return put(whole);
    case BaseType::kUint64:
      return put(static_cast<uint64_t>(std::abs(whole)));
    case BaseType::kFloat:
      return put(static_cast<float>(real));
    default:
      return put(real);
  }
}

Tensor Maker::Make(BaseType type, const Index& shape) {
  const bool transposes = Below(4) == 0;
  Tensor stored{.shape = shape};
  if (transposes) std::ranges::reverse(stored.shape);
  std::vector<int> steps;
  std::vector<std::string> slices;
  for (size_t& length : stored.shape) {
    constexpr int kSteps[] = {1, 1, 1, 1, 2, -1};
    const int step = steps.emplace_back(kSteps[Below(std::size(kSteps))]);
    slices.push_back(absl::StrCat(":", step == 1 ? absl::StrCat(length) : "", ":", step));
    length = step == 1 ? length + Below(4) / 3 : length * std::abs(step);
  }
  bytes_.resize((bytes_.size() + 7) / 8 * 8 + (Below(4) == 0 ? 1 : 0));
  const size_t start = bytes_.size();
  constexpr size_t kNanOneIn[] = {0, 0, 2, 40};
  const size_t nan_one_in = kNanOneIn[Below(std::size(kNanOneIn))];
  for (size_t i = 0; i < CountOf(stored.shape); ++i)
    stored.values.push_back(Append(type, nan_one_in));

  const char* name = kTypeNames[static_cast<size_t>(type) - static_cast<size_t>(BaseType::kBool)];
  const std::string sql =
      absl::StrCat("reshape(view(raw[", start, ":", bytes_.size(), "], '", name, "'), ",
                   ListOf(stored.shape), ")[", absl::StrJoin(slices, ", "), "]");
  Tensor made =
      Tabulate(transposes ? absl::StrCat("transpose(", sql, ")") : sql, shape, [&](Index at) {
        if (transposes) std::ranges::reverse(at);
        for (size_t i = 0; i < at.size(); ++i) {
          at[i] = steps[i] < 0 ? stored.shape[i] - 1 - at[i] : at[i] * steps[i];
        }
        return stored.At(at);
      });
  made.type = type;
  return made;
}

Record Maker::Finish() const {
  const std::vector<int> numbers(bytes_.begin(), bytes_.end());
  // The force_align lets a view begin at an aligned address.
  return expr::MakeRecord("table T { raw: [ubyte] (force_align: 8); } root_type T;",
                          absl::StrCat(R"({"raw": [)", absl::StrJoin(numbers, ","), "]}"));
}

}  // namespace dquob::tensor
