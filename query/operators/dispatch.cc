#include "query/operators/dispatch.h"

#include <utility>

namespace dquob {
namespace {

class Dispatch final : public Filter {
 public:
  Dispatch(std::unique_ptr<Filter> inner, std::vector<std::vector<Outlet>> outlets)
      : inner_(std::move(inner)), outlets_(std::move(outlets)) {}

  void Consume(size_t input, Item item, Emitter& out) override {
    item_ = std::move(item);
    input_ = input;
    next_ = 0;
    if (FindNext()) Resume(out);
  }

  void Resume(Emitter& out) override {
    do {
      inner_->Consume(outlets_[input_][next_++].input, item_, out);
    } while (FindNext() && !out.Pause());
  }

  void Tick(Instant now, Emitter& out) override { inner_->Tick(now, out); }

  void HeardIdle(size_t input, Instant when) override {
    for (const Outlet& outlet : outlets_[input]) inner_->HeardIdle(outlet.input, when);
  }

  void Inherit(Filter& previous) override {
    if (auto* before = dynamic_cast<Dispatch*>(&previous)) inner_->Inherit(*before->inner_);
  }

  void Abandon(Emitter& out) override { inner_->Abandon(out); }

 private:
  // Moves on to an outlet that wants the item. If there is none, it lets the item go.
  bool FindNext() {
    const Event* const event = item_.event();
    for (const std::vector<Outlet>& outlets = outlets_[input_]; next_ < outlets.size(); ++next_) {
      Predicate* const predicate = outlets[next_].predicate.get();
      if (event == nullptr || predicate == nullptr ||
          predicate->Accepts(event->record.bytes().data(), event->envelope)) {
        return true;
      }
    }
    item_ = {};
    return false;
  }

  const std::unique_ptr<Filter> inner_;
  const std::vector<std::vector<Outlet>> outlets_;
  Item item_;
  size_t input_ = 0;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Filter> MakeDispatch(std::unique_ptr<Filter> inner,
                                     std::vector<std::vector<Outlet>> outlets) {
  return std::make_unique<Dispatch>(std::move(inner), std::move(outlets));
}

}  // namespace dquob
