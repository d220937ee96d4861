#include "query/operators/warner.h"

#include <string>
#include <string_view>
#include <utility>

#include "channels/warning.h"
#include "query/expr/warnings.h"

namespace dquob {
namespace {

// Stands between the inner filter and its output for one call.
class WarningEmitter final : public Emitter {
 public:
  WarningEmitter(expr::Warnings& warnings, Emitter& out)
      : warnings_(warnings), out_(out), listener_(&warnings) {}

  void Emit(Item item) override {
    Flush();
    // Other queries may run inside the call.
    const expr::Warnings::Listener nobody(nullptr);
    out_.Emit(std::move(item));
  }
  void Switch(std::string_view rule, bool enabled) override { out_.Switch(rule, enabled); }
  bool Pause() override { return out_.Pause(); }
  void BeginAction() override { out_.BeginAction(); }
  void EndAction() override { out_.EndAction(); }

  void Flush() {
    if (!warnings_.has_news()) return;
    for (std::string& message : warnings_.TakeNews()) Emit(WarningGap(std::move(message)));
  }

 private:
  expr::Warnings& warnings_;
  Emitter& out_;
  const expr::Warnings::Listener listener_;
};

class Warner final : public Filter {
 public:
  explicit Warner(std::unique_ptr<Filter> inner) : inner_(std::move(inner)) {}

  void Consume(size_t input, Item item, Emitter& out) override {
    Listening(out, [&](Emitter& to) { inner_->Consume(input, std::move(item), to); });
  }
  void Resume(Emitter& out) override {
    Listening(out, [&](Emitter& to) { inner_->Resume(to); });
  }
  void Tick(Instant now, Emitter& out) override {
    Listening(out, [&](Emitter& to) { inner_->Tick(now, to); });
  }
  void HeardIdle(size_t input, Instant when) override { inner_->HeardIdle(input, when); }
  void Inherit(Filter& previous) override {
    auto& before = static_cast<Warner&>(previous);
    warnings_ = std::move(before.warnings_);
    inner_->Inherit(*before.inner_);
  }
  void Abandon(Emitter& out) override { inner_->Abandon(out); }

 private:
  template <typename Work>
  void Listening(Emitter& out, Work work) {
    WarningEmitter emitter(warnings_, out);
    work(emitter);
    emitter.Flush();
  }

  const std::unique_ptr<Filter> inner_;
  expr::Warnings warnings_;
};

}  // namespace

std::unique_ptr<Filter> MakeWarner(std::unique_ptr<Filter> inner) {
  return std::make_unique<Warner>(std::move(inner));
}

}  // namespace dquob
