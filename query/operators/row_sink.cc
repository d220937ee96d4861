#include "query/operators/row_sink.h"

#include <utility>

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

}  // namespace

std::unique_ptr<RowSink> MakeProjectSink(Project project) {
  return std::make_unique<ProjectSink>(std::move(project));
}

}  // namespace dquob
