#ifndef DQUOB_QUERY_EXTENSIONS_HOST_H_
#define DQUOB_QUERY_EXTENSIONS_HOST_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "dquob/extension.h"
#include "dquob/item.h"
#include "dquob/plugin.h"
#include "dquob/record_builder.h"
#include "query/extensions/places.h"

namespace dquob {

// The node's side of a dquob_call. Its owner fills in what the calls read, passes it to a plug-in,
// and then reads what they wrote.
struct Host : dquob_call {
  // Which of a plug-in's entry points is running.
  enum Phase : uint8_t { kFunction = 1, kBind = 2, kRun = 4 };

  // What `copy` gave, and `emit` has not taken.
  struct Copy {
    std::shared_ptr<uint8_t[]> memory;
    uint8_t* bytes;
  };

  explicit Host(Phase first_phase);

  Phase phase;
  absl::Status status;  // The first failure.

  // Of a function.
  Function::Result result;

  // Of an action.
  const PluginSchema* input = nullptr;
  Schema output;
  const Event* event = nullptr;
  std::vector<Record>* emitted = nullptr;
  std::vector<Copy> copies;
  std::optional<RecordBuilder> builder;
  bool building = false;  // Whether `builder` holds fields.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_EXTENSIONS_HOST_H_
