#include "query/plan/order.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <queue>
#include <string>
#include <vector>

#include "base/status.h"
#include "query/syntax/walk.h"

namespace dquob {
namespace {

// A longer cycle is described only in part.
constexpr size_t kMaxShownLinks = 8;

// A statement reads `source`, and names it at `span`.
struct Link {
  size_t source;
  Span span;
};

std::vector<Link> LinksOf(const ast::Script& script, const Definitions& definitions,
                          size_t reader) {
  std::vector<Link> links;
  for (const ast::Input* input : ChannelInputs(script.statements[reader].query)) {
    if (const std::optional<size_t> source = definitions.FindSource(input->channel.text, reader)) {
      links.push_back({*source, input->channel.span});
    }
  }
  return links;
}

// Every statement that still waits reads another that does, so following them must come round.
absl::Status CycleError(const ast::Script& script, const std::vector<std::vector<Link>>& links,
                        const std::vector<size_t>& waits) {
  const auto next = [&](size_t reader) {
    return *std::ranges::find_if(links[reader],
                                 [&](const Link& link) { return waits[link.source] > 0; });
  };
  const auto name = [&](size_t i) { return Cat("'", script.statements[i].name.text, "'"); };
  size_t start = 0;
  while (waits[start] == 0) ++start;
  for (std::vector<bool> seen(waits.size()); !seen[start]; start = next(start).source) {
    seen[start] = true;
  }

  const Link first = next(start);
  if (first.source == start) {
    return script.source.Error(first.span, name(start), " reads itself, which is a cycle; ",
                               "give it a name that differs from those of its sources");
  }
  std::string path = Cat(name(start), " reads ", name(first.source));
  for (size_t at = first.source, shown = 1; at != start; ++shown) {
    if (shown == kMaxShownLinks) {
      path += ", and so on";
      break;
    }
    at = next(at).source;
    path += Cat(", which reads ", name(at));
  }
  return script.source.Error(first.span, "these channels form a cycle: ", path);
}

}  // namespace

absl::StatusOr<std::vector<size_t>> OrderStatements(const ast::Script& script,
                                                    const Definitions& definitions) {
  const size_t count = script.statements.size();
  std::vector<std::vector<Link>> links(count);
  std::vector<std::vector<size_t>> readers(count);
  std::vector<size_t> waits(count);
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < count; ++i) {
    const ast::Name& name = script.statements[i].name;
    if (!name.text.empty() && definitions.Find(name.text) != i) {
      return script.source.Error(name.span, "'", name.text, "' is defined twice in this text");
    }
    links[i] = LinksOf(script, definitions, i);
    for (const Link& link : links[i]) readers[link.source].push_back(i);
    waits[i] = links[i].size();
    if (waits[i] == 0) ready.push(i);
  }

  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const size_t reader : readers[order.back()]) {
      if (--waits[reader] == 0) ready.push(reader);
    }
  }
  if (order.size() < count) return CycleError(script, links, waits);
  return order;
}

}  // namespace dquob
