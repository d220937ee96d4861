#ifndef DQUOB_QUERY_OPERATORS_ROW_SINK_H_
#define DQUOB_QUERY_OPERATORS_ROW_SINK_H_

#include <memory>
#include <span>
#include <utility>

#include "channels/filter.h"
#include "dquob/item.h"
#include "query/expr/value.h"
#include "query/operators/project.h"

namespace dquob {

// Takes the rows that an operator finds, and makes the select's results of them. The rows and
// marks that it is given keep the promises of a stream.
class RowSink {
 public:
  virtual ~RowSink() = default;

  // `events` holds the event behind each input of `row`, or null for one that is absent. After
  // those come any others in whose records the supplied values lie. None of the arguments outlives
  // the call.
  virtual void TakeRow(const expr::Row& row, std::span<const Event* const> events,
                       const Envelope& envelope, Emitter& out) = 0;

  // Progress, a Gap, or at last End.
  virtual void TakeMark(Item mark, Emitter& out) = 0;

  // As for a Filter.
  virtual void Tick(Emitter& /*out*/) {}
  virtual void Inherit(RowSink& /*previous*/) {}
  virtual void Abandon(Emitter& /*out*/) {}
};

// A sink that hands rows to another. By default it passes on everything else too.
class RowStage : public RowSink {
 public:
  explicit RowStage(std::unique_ptr<RowSink> next) : next_(std::move(next)) {}

  void TakeMark(Item mark, Emitter& out) override { next_->TakeMark(std::move(mark), out); }
  void Tick(Emitter& out) override { next_->Tick(out); }
  // The two come from one text, so `previous` is of the same class.
  void Inherit(RowSink& previous) override {
    next_->Inherit(*static_cast<RowStage&>(previous).next_);
  }
  void Abandon(Emitter& out) override { next_->Abandon(out); }

 protected:
  RowSink& next() { return *next_; }

 private:
  std::unique_ptr<RowSink> next_;
};

// Passes on the rows that meet `condition`.
std::unique_ptr<RowSink> MakeKeep(const expr::NodePtr& condition, std::unique_ptr<RowSink> next);

// Emits one result for each row, and passes marks on.
std::unique_ptr<RowSink> MakeProjectSink(Project project);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_ROW_SINK_H_
