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

void NarrowInputs(const NeedFlow& flow, const Portion& results, CompiledRule& rule) {
  std::vector<PortionTally> readers(flow.streams.size());
  readers.back().Add(results);
  for (size_t stream = flow.streams.size(); stream-- > 0;) {
    const Portion wanted = WantedBy(readers[stream]);
    for (const NeedFlow::Source& source : flow.streams[stream]) {
      Need need = source.passage ? source.passage->Narrowed(source.need, wanted) : source.need;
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
  for (size_t i = rules.size(); i-- > 0;) {
    const auto own = views.extract(rules[i].output.name);
    NarrowInputs(flows[i], own ? WantedBy(own.mapped()) : Portion(), rules[i]);
    for (const CompiledInput& input : rules[i].inputs) {
      const auto view = views.find(input.channel);
      if (view != views.end()) view->second.Add(Portion::Of(input.need));
    }
  }
}

}  // namespace dquob
