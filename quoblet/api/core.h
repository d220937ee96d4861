#ifndef DQUOB_QUOBLET_API_CORE_H_
#define DQUOB_QUOBLET_API_CORE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "channels/session/network.h"
#include "dquob/node.h"
#include "query/registry.h"
#include "quoblet/catalog/awaited_channels.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/optimisations.h"
#include "quoblet/catalog/waits.h"
#include "quoblet/protocol/request.h"
#include "scheduler/scheduler.h"

namespace dquob {

class Housekeeping;
class SubscriptionPart;
class RuleBook;
class Server;
class SharedQueries;
class StoreThreads;

// The parts of a node. Its channels, rules and connections change only on the loop's thread, so
// they need no lock; the API's threads reach them through Ask. Events never wait for that thread.
class Core {
 public:
  Core(NodeOptions options, const Optimisations& optimisations, std::shared_ptr<Env> env = nullptr);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  // For any thread but the loop's.
  absl::Status Start();
  void Stop();

  // Runs `work` on the loop and waits for its result; Cancelled if the node stops first. `work` may
  // refer to the caller's variables until it has given the result.
  template <typename Result = absl::Status>
  Result Ask(const std::type_identity_t<std::function<void(Done<Result>)>>& work) {
    Result result = absl::CancelledError("the node has stopped");
    RunAndWait([&](const std::function<void()>& finish) {
      work([&result, finish](Result given) {
        result = std::move(given);
        finish();
      });
    });
    return result;
  }

  // For any thread.
  const NodeOptions& options() const { return options_; }
  const Optimisations& optimisations() const { return optimisations_; }
  const std::vector<std::string>& endpoints() const { return options_.listen; }
  Network& network() { return network_; }
  Loop& loop() { return network_.loop; }
  Scheduler& scheduler() { return scheduler_; }
  Registry& registry() { return registry_; }
  StoreThreads& store_threads() { return *store_threads_; }
  // Whether it has begun to shut down.
  bool aborted() const { return aborted_; }
  // Whether there are no workers, so that callers must run the rules.
  bool runs_inline() const { return options_.workers == 0; }
  void RunInlineWork() {
    if (runs_inline()) scheduler_.RunUntilIdle();
  }

  // For the loop.
  Waits& waits() { return waits_; }
  AwaitedChannels& awaited() { return awaited_; }
  Directory& directory() { return directory_; }
  RuleBook& rules() { return *rules_; }
  Housekeeping& housekeeping() { return *housekeeping_; }
  // What every query that runs here is compiled with, but for its channels and parameters.
  CompileOptions NewCompileOptions();
  const MemoryBudget& join_memory() const { return *join_memory_; }
  // Every subscription that runs here, in whole or part, by id.
  std::map<uint64_t, std::shared_ptr<SubscriptionPart>>& queries() { return queries_; }
  SharedQueries& shared_queries() { return *shared_queries_; }
  uint64_t NewId() { return ++last_id_; }

  // One connection serves everybody who needs that endpoint, and closes when nobody has for a
  // while.
  absl::StatusOr<std::shared_ptr<Upstream>> Connect(const std::string& endpoint);
  // Whether a missing channel could appear while a caller waits.
  bool IsOpenToTheWorld() const { return !runs_inline() || networked_; }
  void ChannelsChanged();
  // Tells NodeOptions::on_warning.
  void Warn(std::string_view message) const;

  // Ends, with an error, every channel that is fed from outside and has not ended.
  void AbortChannels();
  void Drain(Instant deadline, const Done<>& done);
  // The channels that are being sent to another node to host.
  std::set<const Feed*>& pushes() { return pushes_; }
  // For Drain to report.
  void NoteLostSubscriber(absl::Status why) { lost_subscriber_ = std::move(why); }

 private:
  void RunAndWait(const std::function<void(const std::function<void()>&)>& work);
  absl::Status OpenSockets();
  void CloseIdleConnections();
  void TearDown(const Done<>& done);

  const std::shared_ptr<Env> env_;
  NodeOptions options_;
  const Optimisations optimisations_;
  Network network_;
  Scheduler scheduler_;
  Registry registry_;
  const std::shared_ptr<MemoryBudget> join_memory_;
  const std::shared_ptr<SharedWork> shared_work_;
  const std::unique_ptr<SharedQueries> shared_queries_;
  std::shared_ptr<StoreThreads> store_threads_;

  Waits waits_{network_.loop};
  AwaitedChannels awaited_{waits_};
  Directory directory_{[this] { loop().Post([this] { ChannelsChanged(); }); }};
  std::map<std::string, std::shared_ptr<Upstream>> connections_;
  std::unique_ptr<RuleBook> rules_;
  std::unique_ptr<Housekeeping> housekeeping_;
  std::map<uint64_t, std::shared_ptr<SubscriptionPart>> queries_;
  std::shared_ptr<Server> server_;
  uint64_t last_id_ = 0;
  std::set<const Feed*> pushes_;
  absl::Status lost_subscriber_;
  bool networked_ = false;
  bool sweep_is_set_ = false;
  bool torn_down_ = false;
  std::atomic<bool> aborted_ = false;

  Mutex stopping_;
  bool started_ = false;
  Mutex mutex_;
  CondVar answered_;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_CORE_H_
