#ifndef DQUOB_QUOBLET_CATALOG_SETTINGS_H_
#define DQUOB_QUOBLET_CATALOG_SETTINGS_H_

#include <atomic>
#include <memory>
#include <string_view>
#include <utility>

#include "channels/queue_memory.h"
#include "dquob/node.h"

namespace dquob {

// Switches with which tests and benchmarks turn a node's optimisations off. None changes an answer.
struct Optimisations {
  bool order_terms = true;    // Fold constants, and test cheap terms first.
  bool index_filters = true;  // Look up the filters on a channel that an event can pass.
  bool share_work = true;     // Compute identical queries and pure actions once.
  bool push_back = true;      // Ask other nodes for only the rows and columns that are needed.
  bool reoptimise = true;     // Reorder terms and probes by what the events are like.
  bool move_queries = true;   // Review where `auto` queries run, and move them.
  // Keep statistics and run the housekeeping rules. Without them there is no `sys.` channel, and no
  // window is given a size, so a stated horizon evicts nothing.
  bool introspect = true;
};

// How a node is set up, and the two facts about it that change. For any thread.
struct NodeSettings {
  // Whether there are no workers, so that callers must run the rules.
  bool runs_inline() const { return options.workers == 0; }
  // Whether a missing channel could appear while a caller waits. If not, no clock affects answers.
  bool IsOpenToTheWorld() const { return !runs_inline() || is_networked; }

  // For the loop. Tells NodeOptions::on_warning.
  void Warn(std::string_view message) const {
    try {
      if (options.on_warning) options.on_warning(message);
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody else to tell.
    }
  }

  NodeOptions options;
  const Optimisations optimisations;
  std::shared_ptr<QueueMemory> memory;
  std::atomic<bool> is_networked = false;
  std::atomic<bool> is_stopping = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_SETTINGS_H_
