#include "query/aggregate/accumulator.h"

#include <cmath>
#include <compare>

#include "query/aggregate/key.h"
#include "query/expr/numbers.h"

namespace dquob::aggregate {

using expr::Kind;
using expr::Value;

Accumulator::Accumulator(const Call& call)
    : function_(call.function), kind_(call.argument->kind()) {
  const bool adds = function_ == Function::kSum || function_ == Function::kAvg;
  const bool compares = function_ == Function::kMin || function_ == Function::kMax;
  if (adds && IsFloating(kind_)) {
    state_.emplace<RealSum>();
  } else if (adds) {
    state_.emplace<ExactSum>();
  } else if (compares && kind_ == Kind::kText) {
    state_.emplace<TextExtreme>();
  } else if (compares) {
    state_.emplace<Extreme>();
  } else if (function_ == Function::kStddev) {
    state_.emplace<Spread>();
  }
}

void Accumulator::Add(const Value& value) {
  if (value.null() || (function_ == Function::kCount && !value.boolean())) return;
  ++count_;
  std::visit([&](auto& state) { Fold(state, value); }, state_);
}

Value Accumulator::Result() const {
  if (count_ == 0 && function_ != Function::kCount) return {};
  return std::visit([&](const auto& state) { return Finish(state); }, state_);
}

size_t Accumulator::ExtraBytes() const {
  const auto* text = std::get_if<TextExtreme>(&state_);
  return text != nullptr ? text->best.capacity() : 0;
}

Value Accumulator::Finish(const Count& /*state*/) const { return Value::Uint(count_); }

void Accumulator::Fold(ExactSum& state, const Value& value) const {
  state.total += expr::ToWide(value, kind_);
}

Value Accumulator::Finish(const ExactSum& state) const {
  if (function_ == Function::kSum) return expr::Fit(state.total, kind_);
  const Wide count = count_;
  if (IsTemporal(kind_)) return expr::FitInt(expr::FloorDivide(state.total + count / 2, count));
  return Value::Real(static_cast<double>(state.total) / static_cast<double>(count_));
}

void Accumulator::Fold(RealSum& state, const Value& value) {
  const double x = value.real();
  const double total = state.total + x;
  state.lost += std::fabs(state.total) >= std::fabs(x) ? (state.total - total) + x
                                                       : (x - total) + state.total;
  state.total = total;
}

Value Accumulator::Finish(const RealSum& state) const {
  // Beside an infinity the correction is NaN.
  const double sum = std::isfinite(state.total) ? state.total + state.lost : state.total;
  return Value::Real(function_ == Function::kSum ? sum : sum / static_cast<double>(count_));
}

void Accumulator::Fold(Spread& state, const Value& value) const {
  if (count_ == 1) state.origin = value;
  const double x =
      IsFloating(kind_)
          ? value.real() - state.origin.real()
          : static_cast<double>(expr::ToWide(value, kind_) - expr::ToWide(state.origin, kind_));
  const double step = x - state.mean;
  state.mean += step / static_cast<double>(count_);
  state.squares += step * (x - state.mean);
}

Value Accumulator::Finish(const Spread& state) const {
  if (count_ < 2) return {};
  const double deviation = std::sqrt(state.squares / static_cast<double>(count_ - 1));
  return IsTemporal(kind_) ? expr::FitReal(std::round(deviation), kind_) : Value::Real(deviation);
}

bool Accumulator::Beats(const Value& value, const Value& best) const {
  if (count_ == 1) return true;
  const std::strong_ordering order = Order(value, best, kind_);
  return function_ == Function::kMin ? std::is_lt(order) : std::is_gt(order);
}

void Accumulator::Fold(Extreme& state, const Value& value) const {
  if (Beats(value, state.best)) state.best = value;
}

Value Accumulator::Finish(const Extreme& state) { return state.best; }

void Accumulator::Fold(TextExtreme& state, const Value& value) const {
  if (Beats(value, Value::Text(state.best))) state.best = value.text();
}

Value Accumulator::Finish(const TextExtreme& state) { return Value::Text(state.best); }

}  // namespace dquob::aggregate
