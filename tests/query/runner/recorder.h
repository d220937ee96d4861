#ifndef DQUOB_TESTS_QUERY_RUNNER_RECORDER_H_
#define DQUOB_TESTS_QUERY_RUNNER_RECORDER_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "channels/filter.h"

namespace dquob {

// Keeps what a filter does.
struct Recorder final : Emitter {
  void Emit(Item item) override {
    items.push_back(std::move(item));
    calls += 'E';
  }
  void Switch(std::string_view rule, bool enabled) override {
    switches.emplace_back(rule, enabled);
    calls += 'S';
  }
  void BeginAction() override { calls += '('; }
  void EndAction() override { calls += ')'; }

  std::vector<Item> items;
  std::vector<std::pair<std::string, bool>> switches;
  std::string calls;  // A character for each, in order.
};

}  // namespace dquob

#endif  // DQUOB_TESTS_QUERY_RUNNER_RECORDER_H_
