#include "query/operators/row_sink.h"

#include <utility>

#include "query/expr/compiled.h"

namespace dquob {
namespace {

class ProjectSink final : public RowSink {
 public:
  explicit ProjectSink(Project project) : project_(std::move(project)) {}

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    project_.Emit(row, events, envelope, out);
  }

  void TakeMark(Item mark, Emitter& out) override { out.Emit(std::move(mark)); }

 private:
  Project project_;
};

class Keep final : public RowStage {
 public:
  Keep(const expr::NodePtr& condition, std::unique_ptr<RowSink> next)
      : RowStage(std::move(next)), condition_(condition) {}

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    if (condition_.Test(row)) {
      next().TakeRow(row, events, envelope, out);
    } else if (!condition_.error().ok()) {
      next().TakeMark(FailureGap(condition_.error()), out);
    }
  }

 private:
  expr::Condition condition_;
};

}  // namespace

std::unique_ptr<RowSink> MakeKeep(const expr::NodePtr& condition, std::unique_ptr<RowSink> next) {
  return std::make_unique<Keep>(condition, std::move(next));
}

std::unique_ptr<RowSink> MakeProjectSink(Project project) {
  return std::make_unique<ProjectSink>(std::move(project));
}

}  // namespace dquob
