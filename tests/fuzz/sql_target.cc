// The target `sql`: parses a script, compiles it with the optimiser on and off, and runs both on a
// few records. The channels `a` and `b` have the schema below, and `zoo` has one of everything.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/status.h"
#include "channels/filter.h"
#include "query/compiler.h"
#include "query/registry.h"
#include "query/script.h"
#include "query/state/memory_budget.h"
#include "tests/fuzz/read.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace dquob::fuzz {
namespace {

const Schema& RowSchema() {
  static const Schema schema = Required(Schema::FromText(R"(
      table Row {
        t: long (timestamp); step: int; k: int = null; n: long; u: ulong; f: float; x: double;
        ok: bool; s: string; v: [float]; w: [int]; raw: [ubyte];
      })"));
  return schema;
}

absl::StatusOr<ChannelType> FindChannel(std::string_view name) {
  if (name == "zoo") return ChannelType{"zoo", Zoo()};
  if (name == "a" || name == "b") return ChannelType{std::string(name), RowSchema(), "t", "step"};
  return absl::NotFoundError("there is no such channel");
}

// `half(n)` fails on an odd number, and the action `twice` repeats each record.
std::unique_ptr<Registry> MakeRegistry() {
  const auto half = [](auto arguments) -> absl::StatusOr<Function::Result> {
    const int64_t n = std::get<int64_t>(arguments[0]);
    if (n % 2 != 0) return Invalid("odd");
    return Function::Result(n / 2);
  };
  const auto twice = [](const Event& event, std::vector<Record>& out) {
    out.assign(2, event.record);
    return absl::OkStatus();
  };
  const auto bind = [twice](const Schema&, auto) { return Action::Bound{.run = twice}; };
  constexpr auto kInteger = Function::Type::kInteger;
  auto registry = std::make_unique<Registry>();
  RequireOk(registry->Add(
      Function{.name = "half", .arguments = {kInteger}, .result = kInteger, .call = half}));
  RequireOk(registry->Add(Action{.name = "twice", .bind = bind}));
  return registry;
}

absl::StatusOr<std::vector<CompiledRule>> CompileScript(const Script& script, bool optimise) {
  static const std::unique_ptr<Registry> registry = MakeRegistry();
  return Compile(script, {.find_channel = FindChannel,
                          .registry = registry.get(),
                          .parameters = {{"n", int64_t{3}}, {"x", 0.5}, {"s", std::string("42")}},
                          .optimise = optimise,
                          .memory = std::make_shared<MemoryBudget>(1 << 20)});
}

using Traffic = std::vector<std::pair<std::string, Item>>;

Traffic MakeTraffic() {
  Traffic traffic;
  uint64_t sequence = 0;
  const auto add = [&](const char* channel, const Record& record, int64_t time_ns, int64_t step) {
    traffic.emplace_back(channel, Event{{time_ns, step, sequence++, {"fuzz", 1}}, record});
    traffic.emplace_back(channel, Progress{time_ns, step});
  };
  for (const Record& row : RecordsOf(RowSchema(), "rows")) {
    for (const char* channel : {"a", "b"}) {
      add(channel, row, Required(row["t"].Get<int64_t>()), Required(row["step"].Get<int64_t>()));
    }
  }
  int64_t step = 0;
  for (const Record& animal : Animals()) {
    add("zoo", animal, step, step);
    ++step;
  }
  for (const char* channel : {"a", "b", "zoo"}) traffic.emplace_back(channel, End{});
  return traffic;
}

// Runs one rule over all the traffic that comes before it, and adds its results to that.
class RuleRun final : public Emitter {
 public:
  RuleRun(CompiledRule& rule, Traffic& traffic) : rule_(rule), traffic_(traffic) {}

  // False if an event was lost, since where that happens may depend on the optimiser.
  bool Run() {
    for (const auto& [channel, item] : Traffic(traffic_)) {
      for (size_t i = 0; i < rule_.inputs.size(); ++i) {
        if (rule_.inputs[i].channel == channel) Feed(i, item);
      }
    }
    Require(ended_, "a rule ends when its inputs have");
    return complete_;
  }

  void Emit(Item item) override {
    constexpr size_t kMaxResults = 20;
    Require(!ended_, "nothing follows the end");
    ended_ = item.end() != nullptr;
    complete_ = complete_ && item.gap() == nullptr;
    if (const Event* event = item.event()) {
      if (++results_ > kMaxResults) return;
      RequireOk(rule_.output.schema.Verify(event->record.bytes()));
    }
    traffic_.emplace_back(rule_.output.name, std::move(item));
  }

  void Switch(std::string_view /*rule*/, bool /*enabled*/) override {}

 private:
  void Feed(size_t input, const Item& item) {
    const Event* event = item.event();
    Predicate* predicate = rule_.inputs[input].predicate.get();
    if (event && predicate && !predicate->Accepts(event->record.bytes().data(), event->envelope)) {
      return;
    }
    if (rule_.filter) {
      rule_.filter->Consume(input, item, *this);
    } else {
      Emit(item);
    }
  }

  CompiledRule& rule_;
  Traffic& traffic_;
  size_t results_ = 0;
  bool ended_ = false;
  bool complete_ = true;
};

// Every rule's results; or nothing, if they cannot be compared.
std::optional<std::string> Answer(std::vector<CompiledRule>& rules) {
  static const Traffic sources = MakeTraffic();
  Traffic traffic = sources;
  bool complete = true;
  for (CompiledRule& rule : rules) {
    // The true answer of a wider cross join has too many rows.
    if (rule.inputs.size() > 4) return std::nullopt;
    std::erase_if(traffic, [&](const auto& entry) { return entry.first == rule.output.name; });
    complete = RuleRun(rule, traffic).Run() && complete;
  }
  if (!complete) return std::nullopt;
  std::string answer;
  for (const auto& [channel, item] : traffic) {
    const Event* event = item.event();
    const bool is_source = channel == "a" || channel == "b" || channel == "zoo";
    if (event == nullptr || is_source) continue;
    // Printing would take most of the time.
    if (event->record.bytes().size() < 4096) answer += event->record.ToJson();
  }
  return answer;
}

void RunSql(std::string_view input) {
  const absl::StatusOr<Script> script = Script::Parse(input, "query");
  if (!script.ok()) return;
  const std::string canonical = script->Canonical();
  RequireSame(canonical, Required(Script::Parse(canonical, "canonical")).Canonical(),
              "canonical text parses to the same statements");

  auto optimised = CompileScript(*script, /*optimise=*/true);
  if (!optimised.ok()) return;
  auto plain = Required(CompileScript(*script, /*optimise=*/false));
  const std::optional<std::string> answer = Answer(*optimised);
  const std::optional<std::string> expected = Answer(plain);
  if (answer && expected) RequireSame(*answer, *expected, "the optimiser changes no answer");
}

const Registration kSql("sql", {RunSql, [] { return TextSeeds("sql"); }});

}  // namespace
}  // namespace dquob::fuzz
