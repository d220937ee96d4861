#include "cli/commands/recorded_queries.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <string_view>

#include "base/names.h"
#include "base/status.h"
#include "query/script.h"
#include "store/mcap/catalog.h"

namespace dquob::cli {
namespace {

// How a script's statements depend on one another.
class StatementGraph {
 public:
  explicit StatementGraph(const Script& script)
      : script_(script), needs_(script.statements().size()) {
    for (size_t at = 0; at < needs_.size(); ++at) {
      const Script::Statement& statement = script.statements()[at];
      for (const auto& read : statement.reads) {
        if (read.statement) Link(at, *read.statement);
      }
      for (const auto& target : statement.switches) {
        if (!target.statement || *target.statement == at) continue;
        Link(*target.statement, at);
        switched_.emplace_back(at, *target.statement);
      }
    }
  }

  bool IsResult(size_t at) const { return at + 1 == needs_.size() || !needed_.contains(at); }

  // A script that ends with statement `last`, and holds only what that needs. Where it can, it
  // keeps the layout, so that an error gives the place in the user's text.
  std::string TextFor(size_t last) const {
    const std::string& whole = script_.source().text;
    std::string text = whole;
    std::ranges::replace_if(
        text, [](char c) { return c != '\n'; }, ' ');
    const std::set<size_t> kept = Closure(last);
    std::string moved;
    for (const size_t at : kept) {
      const auto [begin, end] = script_.statements()[at].span;
      if (at == last && at != *kept.rbegin()) {
        moved = whole.substr(begin, end - begin);
        continue;
      }
      text.replace(begin, end - begin, whole, begin, end - begin);
      // A semicolon or more follows every statement but the last.
      if (end < text.size()) {
        text[end] = ';';
      } else {
        text += ';';
      }
    }
    return text + moved;
  }

 private:
  void Link(size_t from, size_t needed) {
    needs_[from].push_back(needed);
    needed_.insert(needed);
  }

  std::set<size_t> Closure(size_t start) const {
    std::set<size_t> found;
    for (std::vector<size_t> to_visit = {start}; !to_visit.empty();) {
      const size_t at = to_visit.back();
      to_visit.pop_back();
      if (!found.insert(at).second) continue;
      to_visit.insert(to_visit.end(), needs_[at].begin(), needs_[at].end());
      // A rule cannot be compiled without those that it switches.
      for (const auto& [rule, target] : switched_) {
        if (rule == at) to_visit.push_back(target);
      }
    }
    return found;
  }

  const Script& script_;
  std::vector<std::vector<size_t>> needs_;  // By statement: what it reads, and what switches it.
  std::set<size_t> needed_;
  std::vector<std::pair<size_t, size_t>> switched_;
};

std::string TopicNameOf(const Script::Statement& statement) {
  if (!statement.name.empty()) return statement.name;
  std::set<std::string> channels;
  for (const auto& read : statement.reads) channels.insert(read.name);
  return channels.size() == 1 ? *channels.begin() : "results";
}

}  // namespace

absl::StatusOr<std::vector<RecordedQuery>> RecordedQueries(
    const Query& query, const std::optional<std::string>& last_topic) {
  DQUOB_ASSIGN_OR_RETURN(const Script script, Script::Parse(query.text, query.text_name));
  const std::vector<Script::Statement>& statements = script.statements();
  const StatementGraph graph(script);
  std::vector<RecordedQuery> results;
  for (size_t at = 0; at < statements.size(); ++at) {
    if (!graph.IsResult(at)) continue;
    std::string topic = TopicNameOf(statements[at]);
    if (at + 1 == statements.size()) topic = last_topic.value_or(topic);
    DQUOB_RETURN_IF_ERROR(mcap::CheckTopicName(topic));
    const auto is_same = [&](const RecordedQuery& other) {
      return mcap::Bare(other.topic) == mcap::Bare(topic);
    };
    if (std::ranges::any_of(results, is_same)) {
      return Invalid("two statements would be recorded as '", topic,
                     "'; name one with CREATE VIEW name AS SELECT ...");
    }
    results.push_back({topic, {.text = graph.TextFor(at), .text_name = query.text_name}});
  }
  if (results.size() == 1) {
    results[0].query = query;
    return results;
  }

  const std::vector<std::string> known = script.ParameterNames();
  for (const auto& [name, value] : query.parameters) {
    if (FindName(name, known)) continue;
    return Invalid("the query has no parameter $", name, Suggestion(name, known));
  }
  for (RecordedQuery& result : results) {
    DQUOB_ASSIGN_OR_RETURN(const Script part, Script::Parse(result.query.text, query.text_name));
    const std::vector<std::string> used = part.ParameterNames();
    for (const auto& [name, value] : query.parameters) {
      if (FindName(name, used)) result.query.parameters.emplace(name, value);
    }
  }
  return results;
}

}  // namespace dquob::cli
