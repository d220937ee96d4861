// Plans as text and as Graphviz input. Their steps hold users' text, and may come from a peer.
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "dquob/report.h"
#include "schemas/formats/text/escape.h"
#include "schemas/model.h"
#include "schemas/shape_fields.h"

namespace dquob {
namespace {

std::string DotString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : Printable(text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c == '&' ? "&amp;" : std::string(1, c);
  }
  return quoted + '"';
}

std::string Place(const Plan::Step& step) {
  return step.role == "here" ? "here" : Cat("at the ", step.role, " (", step.node, ")");
}

}  // namespace

std::string Plan::ToText() const {
  std::string text;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (i == 0 || Place(step) != Place(steps[i - 1])) text += Printable(Place(step)) + ":\n";
    absl::StrAppendFormat(&text, "%4d. %s", i + 1, Printable(step.text));
    const bool follows_on = step.inputs.size() == 1 && step.inputs[0] + 1 == i;
    if (!step.inputs.empty() && !follows_on) {
      const auto number = [](std::string* out, uint32_t input) { *out += Cat(input + 1); };
      text += Cat("  (from ", absl::StrJoin(step.inputs, ", ", number), ")");
    }
    text += '\n';
  }
  if (schema) {
    std::vector<std::string> columns;
    for (const Field& field : ModelOf(schema).root_table().fields) {
      const bool is_tag =
          field.type.base == BaseType::kUnionTag || field.type.element == BaseType::kUnionTag;
      if (IsShown(field) && !is_tag) columns.push_back(Printable(field.name));
    }
    text += Cat("columns: ", absl::StrJoin(columns, ", "), "\n");
  }
  for (const std::string& note : notes) text += Cat(Printable(note), "\n");
  for (const std::string& warning : warnings) text += Cat("warning: ", Printable(warning), "\n");
  return text;
}

std::string Plan::ToDot() const {
  std::map<std::string, std::string> nodes_by_place;
  std::string edges;
  for (size_t i = 0; i < steps.size(); ++i) {
    nodes_by_place[Place(steps[i])] +=
        Cat("    s", i, " [label=", DotString(steps[i].text), "];\n");
    for (const uint32_t input : steps[i].inputs) edges += Cat("  s", input, " -> s", i, ";\n");
  }
  std::string dot = "digraph plan {\n  node [shape=box];\n";
  size_t cluster = 0;
  for (const auto& [place, nodes] : nodes_by_place) {
    dot += Cat("  subgraph cluster_", cluster++, " {\n    label=", DotString(place), ";\n", nodes,
               "  }\n");
  }
  return Cat(dot, edges, "}\n");
}

}  // namespace dquob
