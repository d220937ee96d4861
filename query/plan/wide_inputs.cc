#include "query/plan/wide_inputs.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/operators/dispatch.h"
#include "query/push/tally.h"

namespace dquob {
namespace {

// Up to this many are worth testing inside Publish, which spares the copy of an unwanted event.
constexpr size_t kMostTapsOnAChannel = 8;

// A standing input is given retained events when others are not.
using Stream = std::pair<std::string, bool>;

Stream StreamOf(const CompiledInput& input) { return {input.channel, input.standing}; }

CompiledInput Merged(std::vector<CompiledInput>& inputs, const std::vector<size_t>& members,
                     std::vector<Outlet>& outlets) {
  CompiledInput merged{.channel = inputs[members[0]].channel,
                       .standing = inputs[members[0]].standing};
  PortionTally needs;
  for (const size_t member : members) {
    CompiledInput& input = inputs[member];
    needs.Add(Portion::Of(input.need));
    merged.needs_progress |= input.needs_progress;
    merged.keeps_rows |= input.keeps_rows;
    outlets.push_back({member, std::move(input.predicate)});
  }
  merged.need = needs.Union().ToNeed();
  return merged;
}

}  // namespace

void MergeWideInputs(CompiledRule& rule) {
  if (rule.inputs.size() <= kMostTapsOnAChannel) return;
  std::map<Stream, std::vector<size_t>> readers;
  for (size_t i = 0; i < rule.inputs.size(); ++i) readers[StreamOf(rule.inputs[i])].push_back(i);
  const auto is_wide = [](const auto& entry) { return entry.second.size() > kMostTapsOnAChannel; };
  if (std::ranges::none_of(readers, is_wide)) return;

  std::vector<CompiledInput> inputs = std::exchange(rule.inputs, {});
  std::vector<std::string> tests = std::exchange(rule.predicate_text, {});
  std::vector<std::vector<Outlet>> outlets;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& group = *readers.find(StreamOf(inputs[i]));
    if (!is_wide(group)) {
      outlets.emplace_back().push_back({i});
      rule.inputs.push_back(std::move(inputs[i]));
      rule.predicate_text.push_back(std::move(tests[i]));
    } else if (group.second.front() == i) {
      rule.inputs.push_back(Merged(inputs, group.second, outlets.emplace_back()));
      rule.predicate_text.emplace_back();
      rule.steps.insert(rule.steps.begin(), Cat("test each event of ", inputs[i].channel, " for ",
                                                group.second.size(), " inputs"));
    }
  }
  rule.filter = MakeDispatch(std::move(rule.filter), std::move(outlets));
}

}  // namespace dquob
