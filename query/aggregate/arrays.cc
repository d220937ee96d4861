// sum, avg, min and max of arrays, and assemble.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "query/aggregate/bind_arrays.h"
#include "query/aggregate/typed_aggregator.h"
#include "query/expr/array/axes.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/cells.h"
#include "query/expr/array/huge_pages.h"
#include "query/expr/array/nodes.h"
#include "query/expr/warnings.h"
#include "schemas/timestamp.h"

namespace dquob::aggregate {
namespace {

using expr::Array;
using expr::ShapeText;
using expr::Value;

// Makes an array with the lengths of `shape` that lives as long as `results`. Sets `room` to its
// elements, for the caller to fill.
Value NewResult(const Array& shape, size_t element_size, Results& results, uint8_t*& room) {
  struct Owned {
    Array array;
    std::unique_ptr<uint64_t[]> memory;
  };
  const auto owned = std::make_shared<Owned>();
  owned->memory = std::make_unique_for_overwrite<uint64_t[]>(
      shape.Count() * element_size / sizeof(uint64_t) + 1);
  room = reinterpret_cast<uint8_t*>(owned->memory.get());
  expr::PreferHugePages(room, shape.Count() * element_size);
  owned->array = {
      .data = room, .element_size = element_size, .rank = shape.rank, .axes = shape.axes};
  owned->array.LayOut(static_cast<ptrdiff_t>(element_size));
  results.owned.push_back(owned);
  return Value::At(&owned->array);
}

bool FitsWorkMemory(const Array& shape, size_t element_size) {
  return expr::SafeCount(shape) <= expr::EventBudget::CurrentLimits().work_memory / element_size;
}

class ArrayTotal {
 public:
  static constexpr Growth kGrowth = Growth::kBounded;
  struct State {
    size_t ExtraBytes() const { return cells ? cells->ExtraBytes() : 0; }

    Array shape;
    std::optional<expr::Cells> cells;  // Set from the first array on, unless it is spoilt.
    bool is_spoilt = false;
  };

  explicit ArrayTotal(const Call& call)
      : fold_(FoldOf(call.function)),
        element_(call.arguments[0]->type.element()),
        result_size_(ScalarSize(call.type.stored.element)),
        span_(call.arguments[0]->span) {}

  void Update(State& state, const Contribution& row) const {
    if (row.inputs[0].null()) return;
    const Array& array = ArrayOf(row.inputs[0]);
    if (Admits(state, array)) state.cells->Add(array);
  }

  void Merge(State& state, const State& later) const {
    if (later.is_spoilt) state = {.is_spoilt = true};
    if (!later.cells || state.is_spoilt) return;
    if (!state.cells) {
      state = later;
    } else if (Admits(state, later.shape)) {
      state.cells->Merge(*later.cells);
    }
  }

  Value Finish(const State& state, Results& results) const {
    if (!state.cells) return {};
    uint8_t* room = nullptr;
    const Value result = NewResult(state.shape, result_size_, results, room);
    return state.cells->Finish(1, room) ? result : Value();
  }

 private:
  bool Admits(State& state, const Array& array) const {
    if (state.is_spoilt) return false;
    if (!state.cells && !FitsWorkMemory(array, sizeof(expr::Wide))) {
      return Spoil(state, Cat("the shape ", ShapeText(array), " passes the limit work_memory"));
    }
    if (!state.cells) {
      state.shape = array;
      state.cells.emplace(fold_, element_).Reset(array.Count());
    }
    if (array.HasShape(state.shape.shape())) return true;
    return Spoil(
        state, Cat("its rows have the shapes ", ShapeText(state.shape), " and ", ShapeText(array)));
  }

  bool Spoil(State& state, const std::string& reason) const {
    expr::Warnings::Add(span_, [&] { return "an aggregate of arrays gave NULL, since " + reason; });
    state = {.is_spoilt = true};
    return false;
  }

  expr::Fold fold_;
  expr::ValueType element_;
  size_t result_size_;
  Span span_;
};

// Where blocks overlap, that of the later row is kept.
class Assembly {
 public:
  // A row chooses the shape, so the state may be far larger than any row.
  static constexpr Growth kGrowth = Growth::kWithRows;
  struct State {
    size_t ExtraBytes() const { return cells.capacity() + covered.capacity(); }

    std::optional<Array> shape;  // Laid out in steps of one cell.
    std::vector<uint8_t> cells;
    std::vector<uint8_t> covered;
    bool is_spoilt = false;
  };

  explicit Assembly(const Call& call)
      : element_(call.arguments[0]->type.element()),
        size_(ScalarSize(element_.stored.base)),
        start_type_(ElementOf(*call.arguments[1])),
        shape_type_(ElementOf(*call.arguments[2])),
        span_(call.arguments[0]->span) {}

  void Update(State& state, const Contribution& row) const {
    if (state.is_spoilt || std::ranges::any_of(std::span(row.inputs, 3), &Value::null)) return;
    const Array& block = ArrayOf(row.inputs[0]);
    const auto start = expr::ReadIntegers(ArrayOf(row.inputs[1]), start_type_);
    const auto lengths = expr::ReadIntegers(ArrayOf(row.inputs[2]), shape_type_);
    if (!start || !lengths || !LiesWithin(block, *start, *lengths)) {
      return Spoil(state, Cat("a block of shape ", ShapeText(block), " at ",
                              start ? start->Text() : "its start", " does not lie within ",
                              lengths ? lengths->Text() : "the whole"));
    }
    Array shape{.element_size = 1};
    for (const int64_t length : lengths->all()) shape.AddAxis({static_cast<size_t>(length)});
    if (Admits(state, shape) && block.Count() > 0) Place(state, block, *start);
  }

  void Merge(State& state, const State& later) const {
    if (later.is_spoilt) state = {.is_spoilt = true};
    if (!later.shape || state.is_spoilt || !Admits(state, *later.shape)) return;
    for (size_t i = 0; i < later.covered.size(); ++i) {
      if (later.covered[i] == 0) continue;
      state.covered[i] = 1;
      std::copy_n(&later.cells[i * size_], size_, &state.cells[i * size_]);
    }
  }

  Value Finish(const State& state, Results& results) const {
    if (!state.shape) return {};
    const bool is_real = IsFloating(element_.kind);
    if (!is_real && element_.kind != expr::Kind::kTimestamp &&
        std::ranges::count(state.covered, 0) != 0) {
      return {};
    }
    uint8_t* room = nullptr;
    const Value result = NewResult(*state.shape, size_, results, room);
    std::ranges::copy(state.cells, room);
    const Value missing = is_real ? Value::Real(std::nan("")) : Value::Int(kNotATime);
    for (size_t i = 0; i < state.covered.size(); ++i) {
      if (state.covered[i] == 0)
        expr::StoreElement(element_.stored.base, missing, room + i * size_);
    }
    return result;
  }

 private:
  static bool LiesWithin(const Array& block, const expr::AxisList& start,
                         const expr::AxisList& lengths) {
    if (block.rank == 0 || start.size != block.rank || lengths.size != block.rank) return false;
    for (uint32_t i = 0; i < block.rank; ++i) {
      const int64_t length = lengths.values[i];
      if (length < 0 || length > expr::kMaxLength || start.values[i] < 0 ||
          start.values[i] > length - static_cast<int64_t>(block.axes[i].length)) {
        return false;
      }
    }
    return true;
  }

  void Spoil(State& state, const std::string& reason) const {
    expr::Warnings::Add(span_, [&] { return "assemble() gave NULL, since " + reason; });
    state = {.is_spoilt = true};
  }

  bool Admits(State& state, const Array& shape) const {
    if (!state.shape && !FitsWorkMemory(shape, size_ + 1)) {
      Spoil(state, Cat("the shape ", ShapeText(shape), " passes the limit work_memory"));
    } else if (!state.shape) {
      state.shape.emplace(shape).LayOut(1);
      state.cells.resize(shape.Count() * size_);
      state.covered.resize(shape.Count());
    } else if (!shape.HasShape(state.shape->shape())) {
      Spoil(state,
            Cat("its rows give the shapes ", ShapeText(*state.shape), " and ", ShapeText(shape)));
    }
    return !state.is_spoilt;
  }

  void Place(State& state, const Array& block, const expr::AxisList& start) const {
    Array box = *state.shape;
    box.data = state.covered.data();
    for (uint32_t i = 0; i < box.rank; ++i) {
      box.data += start.values[i] * box.axes[i].stride;
      box.axes[i].length = block.axes[i].length;
    }
    const size_t width = box.axes[--box.rank].length;
    expr::Cursor rows(box);
    expr::Cursor elements(block);
    for (size_t left = box.Count(); left > 0; --left) {
      const auto first = static_cast<size_t>(rows.Next() - state.covered.data());
      std::fill_n(&state.covered[first], width, 1);
      elements.Copy(width, &state.cells[first * size_]);
    }
  }

  expr::ValueType element_;
  size_t size_;
  BaseType start_type_;
  BaseType shape_type_;
  Span span_;
};

}  // namespace

std::unique_ptr<Aggregator> MakeArrayTotal(const Call& call) { return MakeTyped<ArrayTotal>(call); }
std::unique_ptr<Aggregator> MakeAssembly(const Call& call) { return MakeTyped<Assembly>(call); }

}  // namespace dquob::aggregate
