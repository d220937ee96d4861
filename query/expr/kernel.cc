#include "query/expr/kernel.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "schemas/limit_table.h"

namespace dquob::expr {
namespace {

constexpr size_t kFirstBlockBytes = 256;
// One huge event must not pin memory for the life of the query.
constexpr size_t kMaxKeptBytes = size_t{4} << 20;

}  // namespace

Value Frame::Fail(absl::Status error) {
  if (error_.ok()) error_ = std::move(error);
  return {};
}

bool Frame::HasRoom(uint64_t bytes) {
  if (bytes <= limits().work_memory - bytes_) return true;
  Fail(PastLimit(limits(), &Limits::work_memory, "a row needs too many bytes of computed text"));
  return false;
}

Value Frame::Keep(std::string_view text) {
  if (text.empty()) return Value::Text("");
  if (!HasRoom(text.size())) return {};
  const size_t last = blocks_.empty() ? 0 : blocks_.back().size;
  if (text.size() > last - used_) {
    const size_t size = std::max({kFirstBlockBytes, 2 * last, text.size()});
    blocks_.push_back({std::make_unique_for_overwrite<char[]>(size), size});
    used_ = 0;
  }
  char* copy = blocks_.back().memory.get() + used_;
  std::copy(text.begin(), text.end(), copy);
  used_ += text.size();
  bytes_ += text.size();
  return Value::Text({copy, text.size()});
}

uint8_t* Frame::Allocate(size_t count, size_t element_size) {
  if (count <= limits().work_memory / element_size) {
    const size_t bytes = count * element_size;
    if (uint8_t* room = arena_.Reuse(bytes)) return room;
    if (array_bytes() + Arena::Footprint(bytes) <= limits().work_memory) {
      return arena_.Allocate(bytes);
    }
  }
  FailForArrays();
  return nullptr;
}

Frame::Usage Frame::usage() const {
  const EventBudget* budget = own_limits_ == nullptr ? EventBudget::Current() : nullptr;
  return {budget != nullptr ? budget->steps() : steps_, array_bytes(), bytes_};
}

bool Frame::Charge(const Usage& usage) {
  // A peer gives the numbers, so none may be able to wrap a total around.
  constexpr uint64_t kMostSteps = uint64_t{1} << 48;
  if (usage.steps > 0 && !Spend(std::min(usage.steps, kMostSteps))) return false;
  if (usage.array_bytes > limits().work_memory - array_bytes()) {
    FailForArrays();
    return false;
  }
  if (!HasRoom(usage.text_bytes)) return false;
  charged_array_bytes_ += usage.array_bytes;
  bytes_ += usage.text_bytes;
  return true;
}

void Frame::FailForArrays() {
  Fail(PastLimit(limits(), &Limits::work_memory, "a row needs too many bytes of computed arrays"));
}

void Frame::Reset() {
  arena_.Reset();
  error_ = absl::OkStatus();
  bytes_ = charged_array_bytes_ = 0;
  used_ = 0;
  if (blocks_.size() > 1) blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  if (!blocks_.empty() && blocks_.back().size > kMaxKeptBytes) blocks_.clear();
  if (scratch_.capacity() > kMaxKeptBytes) std::string().swap(scratch_);
}

bool Frame::FailForWork() {
  Fail(PastLimit(limits(), &Limits::work, "an event needs too many steps of work"));
  return false;
}

NodePtr MakeCall(std::string_view name, Kind result, Kernel kernel, Nodes arguments, Span span,
                 Facts facts) {
  return Make({.op = Op::kCall,
               .type = ValueType::Of(result),
               .children = std::move(arguments),
               .span = span,
               .facts = facts,
               .name = std::string(name),
               .kernel = kernel});
}

}  // namespace dquob::expr
