#include "query/operators/scan.h"

#include <cstddef>
#include <utility>

#include "query/operators/project.h"

namespace dquob {
namespace {

class Scan final : public Filter {
 public:
  Scan(std::optional<AdaptiveCondition> condition, std::unique_ptr<RowSink> sink)
      : condition_(std::move(condition)), sink_(std::move(sink)) {}

  void Consume(size_t /*input*/, Item item, Emitter& out) override {
    const Event* event = item.event();
    if (event == nullptr) {
      sink_->TakeMark(std::move(item), out);
      return;
    }
    const expr::RowInput input = expr::RowInput::Of(*event);
    const expr::Row row{.inputs = {&input, 1}};
    if (!condition_ || condition_->Test(row)) {
      sink_->TakeRow(row, {&event, 1}, event->envelope, out);
    } else if (!condition_->error().ok()) {
      sink_->TakeMark(FailureGap(condition_->error()), out);
    }
  }

  void Tick(Instant /*now*/, Emitter& out) override { sink_->Tick(out); }

  void Inherit(Filter& previous) override {
    if (auto* before = dynamic_cast<Scan*>(&previous)) sink_->Inherit(*before->sink_);
  }

  void Abandon(Emitter& out) override { sink_->Abandon(out); }

 private:
  std::optional<AdaptiveCondition> condition_;
  std::unique_ptr<RowSink> sink_;
};

}  // namespace

std::unique_ptr<Filter> MakeScan(std::optional<AdaptiveCondition> condition,
                                 std::unique_ptr<RowSink> sink) {
  return std::make_unique<Scan>(std::move(condition), std::move(sink));
}

}  // namespace dquob
