#include "query/share/shared_work.h"

#include <utility>
#include <vector>

#include "query/expr/warnings.h"
#include "query/operators/inner_emitter.h"
#include "query/share/memo.h"

namespace dquob {
namespace {

class SharedFilter final : public Filter {
 public:
  SharedFilter(std::shared_ptr<Memo> memo, std::unique_ptr<Filter> filter)
      : memo_(std::move(memo)), filter_(std::move(filter)) {}

  void Consume(size_t input, Item item, Emitter& out) override {
    const Event* event = item.event();
    if (event == nullptr || !memo_->is_shared()) {
      return filter_->Consume(input, std::move(item), out);
    }
    memo_->Run(*event, records_, [&](std::vector<Record>& records) {
      InnerEmitter collect(out, [&](Item&& result) {
        if (result.event() == nullptr) return failures_.push_back(std::move(result));
        records.push_back(std::move(result.event()->record));
      });
      const uint64_t warnings = expr::Warnings::attempts();
      filter_->Consume(input, item, collect);
      return failures_.empty() && expr::Warnings::attempts() == warnings;
    });
    for (Record& record : records_) out.Emit(Event{event->envelope, std::move(record)});
    for (Item& failure : failures_) out.Emit(std::move(failure));
    records_.clear();
    failures_.clear();
  }

  void HeardIdle(size_t input, Instant when) override { filter_->HeardIdle(input, when); }

 private:
  const std::shared_ptr<Memo> memo_;
  const std::unique_ptr<Filter> filter_;
  // Both are empty between events, and kept for their memory.
  std::vector<Record> records_;
  std::vector<Item> failures_;
};

}  // namespace

std::unique_ptr<Filter> SharedWork::Share(const std::string& signature,
                                          std::unique_ptr<Filter> filter) {
  return std::make_unique<SharedFilter>(Use(signature), std::move(filter));
}

Action::Bound SharedWork::Share(const std::string& signature, Action::Bound action) {
  action.run = [memo = Use(signature), run = std::move(action.run)](const Event& event,
                                                                    std::vector<Record>& out) {
    if (!memo->is_shared()) return run(event, out);
    absl::Status status;
    memo->Run(event, out, [&](std::vector<Record>& records) {
      status = run(event, records);
      return status.ok();
    });
    return status;
  };
  return action;
}

std::shared_ptr<Memo> SharedWork::Use(const std::string& signature) {
  MutexLock lock(mutex_);
  const auto known = known_.try_emplace(signature).first;
  if (known->second.users++ == 0) known->second.memo = std::make_shared<Memo>(memo_bytes_);
  const std::shared_ptr<Memo>& memo = known->second.memo;
  memo->AddUser();
  return {memo.get(), [self = shared_from_this(), known, memo](Memo* /*same*/) {
            memo->RemoveUser();
            MutexLock leaving(self->mutex_);
            if (--known->second.users == 0) self->known_.erase(known);
          }};
}

}  // namespace dquob
