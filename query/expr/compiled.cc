#include "query/expr/compiled.h"

#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "query/expr/fused_predicate.h"
#include "query/expr/program.h"
#include "query/share/outliner.h"

namespace dquob::expr {
namespace {

class GeneralPredicate final : public Predicate {
 public:
  GeneralPredicate(std::unique_ptr<Program> program, const Facts& facts)
      : program_(std::move(program)),
        inputs_(std::bit_width(facts.inputs | 1)),
        reads_time_(facts.reads_time) {}

  bool Accepts(const uint8_t* record, const Envelope& envelope) override {
    inputs_.back() = {record, &envelope};
    return program_->Run({.inputs = inputs_});
  }

  bool ReadsTime() const override { return reads_time_; }

 private:
  std::unique_ptr<Program> program_;
  std::vector<RowInput> inputs_;  // The last is the one that it reads.
  bool reads_time_;
};

}  // namespace

Condition::Condition(const NodePtr& condition) : program_(std::make_unique<Program>(condition)) {}
Condition::Condition(Condition&&) noexcept = default;
Condition& Condition::operator=(Condition&&) noexcept = default;
Condition::~Condition() = default;

bool Condition::Test(const Row& row) { return program_->Run(row); }

const absl::Status& Condition::error() const { return program_->error(); }

std::unique_ptr<Predicate> MakePredicate(const NodePtr& condition) {
  auto program = std::make_unique<Program>(condition);
  std::unique_ptr<Predicate> predicate = MakeFusedPredicate(*program);
  if (predicate == nullptr) {
    predicate = std::make_unique<GeneralPredicate>(std::move(program), condition->facts);
  }
  predicate->outline = OutlineOf(condition);
  if (DependsOnVectors(*condition)) {
    Nodes terms = condition->op == Op::kAnd ? condition->children : Nodes();
    std::erase_if(terms, [](const NodePtr& term) { return DependsOnVectors(*term); });
    const NodePtr rest = MakeLogic(Op::kAnd, std::move(terms));
    predicate->without_vectors =
        std::make_unique<GeneralPredicate>(std::make_unique<Program>(rest), rest->facts);
  }
  return predicate;
}

Values::Values(std::span<const NodePtr> values) : program_(std::make_unique<Program>(values)) {}
Values::Values(Values&&) noexcept = default;
Values& Values::operator=(Values&&) noexcept = default;
Values::~Values() = default;

std::span<const Value> Values::Evaluate(const Row& row) {
  return program_->Run(row) ? program_->outputs() : std::span<const Value>();
}

const absl::Status& Values::error() const { return program_->error(); }

}  // namespace dquob::expr
