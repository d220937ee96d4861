#include "query/push/flow.h"

#include <map>
#include <string>
#include <utility>

#include "query/push/tally.h"

namespace dquob {
namespace {

Portion WantedBy(const PortionTally& readers) {
  return readers.empty() ? Portion() : readers.Union();
}

// A long chain of views would pass on all that each of them adds, in quadratic time. This bounds
// what one text passes on; the selects beyond that ask for what they would need alone.
constexpr size_t kMostBytesPassed = size_t{4} << 20;

size_t BytesOf(const Portion& portion) {
  constexpr size_t kEach = 64;
  size_t bytes = 0;
  for (const std::string& column : portion.columns) bytes += kEach + column.size();
  for (const Cut& cut : portion.cuts) bytes += kEach + cut.text.size() + cut.form.size();
  for (const Portion::Alternative& terms : portion.rows) {
    for (const Portion::Term& term : terms) bytes += kEach + term.key.size();
  }
  return bytes;
}

void NarrowInputs(const NeedFlow& flow, const Portion& results, size_t& passed,
                  CompiledRule& rule) {
  std::vector<PortionTally> readers(flow.streams.size());
  readers.back().Add(results);
  for (size_t stream = flow.streams.size(); stream-- > 0;) {
    const Portion wanted = WantedBy(readers[stream]);
    const size_t bytes = BytesOf(wanted);
    for (const NeedFlow::Source& source : flow.streams[stream]) {
      const bool passes = source.passage && (passed += bytes) <= kMostBytesPassed;
      Need need = passes ? source.passage->Narrowed(source.need, wanted) : source.need;
      if (source.is_stream) {
        readers[source.index].Add(Portion::Of(need));
      } else {
        rule.inputs[source.index].need = std::move(need);
      }
    }
  }
}

}  // namespace

void PassNeedsDown(std::span<const NeedFlow> flows, std::span<CompiledRule> rules) {
  std::map<std::string, PortionTally> views;
  for (size_t i = 0; i < rules.size(); ++i) {
    if (flows[i].is_private) views.try_emplace(rules[i].output.name);
  }
  size_t passed = 0;
  for (size_t i = rules.size(); i-- > 0;) {
    const auto own = views.extract(rules[i].output.name);
    NarrowInputs(flows[i], own ? WantedBy(own.mapped()) : Portion(), passed, rules[i]);
    for (const CompiledInput& input : rules[i].inputs) {
      const auto view = views.find(input.channel);
      if (view != views.end()) view->second.Add(Portion::Of(input.need));
    }
  }
}

}  // namespace dquob
