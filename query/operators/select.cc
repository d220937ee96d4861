#include "query/operators/select.h"

#include <memory>
#include <optional>
#include <utility>

namespace dquob {
namespace {

class Select final : public Filter {
 public:
  Select(std::optional<AdaptiveCondition> condition, Project project)
      : condition_(std::move(condition)), project_(std::move(project)) {}

  void Consume(size_t /*input*/, Item item, Emitter& out) override {
    const Event* event = item.event();
    if (event == nullptr) {
      out.Emit(std::move(item));
      return;
    }
    const expr::RowInput input = expr::RowInput::Of(*event);
    const expr::Row row{.inputs = {&input, 1}};
    if (condition_ && !condition_->Test(row)) {
      if (!condition_->error().ok()) out.Emit(FailureGap(condition_->error()));
    } else if (project_.forwards()) {
      // Moving the item spares the record's reference count, which other threads share.
      out.Emit(std::move(item));
    } else {
      project_.Emit(row, {&event, 1}, event->envelope, out);
    }
  }

 private:
  std::optional<AdaptiveCondition> condition_;
  Project project_;
};

}  // namespace

std::unique_ptr<Filter> MakeSelect(std::optional<AdaptiveCondition> condition, Project project) {
  return std::make_unique<Select>(std::move(condition), std::move(project));
}

}  // namespace dquob
