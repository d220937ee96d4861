#include "quoblet/api/core.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/status.h"
#include "channels/session/pump.h"
#include "channels/zmq/system_env.h"
#include "query/share/shared_work.h"
#include "query/state/memory_budget.h"
#include "quoblet/client/upstream.h"
#include "quoblet/dataflow/shared_queries.h"
#include "quoblet/monitor/housekeeping.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/server/server.h"
#include "quoblet/stores/store_threads.h"
#include "quoblet/stores/stored_relay.h"
#include "quoblet/subscriptions/subscription_part.h"
#include "schemas/limit_table.h"
#include "store/jetstream/address.h"

namespace dquob {
namespace {

constexpr Nanos kIdleConnectionLife = std::chrono::seconds(5);
// Closing a socket with unread input resets the link, which can lose our last acknowledgement.
constexpr Nanos kGoodbyeWait = std::chrono::milliseconds(500);

NodeOptions WithDefaults(NodeOptions options) {
  if (options.name.empty()) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const std::string_view name = host.data();
    // Short enough for the process id to survive in an envelope.
    options.name = Cat(name.substr(0, std::min<size_t>(name.find('.'), 28)), ":", getpid());
  }
  if (!options.workers) options.workers = std::max(1U, std::thread::hardware_concurrency());
  return options;
}

Policy PolicyFor(const NodeOptions& options) {
  const bool earliest = options.scheduling == Scheduling::kEarliestJobFirst;
  Policy policy = options.workers == 0 ? Policy::Deterministic(earliest) : Policy{earliest};
  policy.limits = options.limits;
  return policy;
}

}  // namespace

Core::Core(NodeOptions options, const Optimisations& optimisations, std::shared_ptr<Env> env)
    : env_(env != nullptr ? std::move(env) : NewSystemEnv()),
      options_(WithDefaults(std::move(options))),
      optimisations_(optimisations),
      network_(*env_, options_.name, ToNanos(options_.lease)),
      scheduler_(PolicyFor(options_)),
      join_memory_(std::make_shared<MemoryBudget>(options_.join_memory_bytes)),
      shared_work_(std::make_shared<SharedWork>(options_.queue_bytes)),
      shared_queries_(std::make_unique<SharedQueries>()),
      store_threads_(std::make_shared<StoreThreads>()),
      rules_(std::make_unique<RuleBook>(*this)),
      housekeeping_(std::make_unique<Housekeeping>(*this)) {}

Core::~Core() = default;

absl::Status Core::Start() {
  constexpr size_t kMaxWorkers = 1024;
  if (options_.lease <= absl::ZeroDuration()) return Invalid("the lease must be more than zero");
  if (options_.workers > kMaxWorkers) return Invalid("at most ", kMaxWorkers, " workers can run");
  if (options_.join_memory_bytes == 0) return Invalid("the join memory must be more than zero");
  if (options_.window_horizon && *options_.window_horizon < absl::Nanoseconds(1)) {
    return Invalid("the window horizon must be more than zero");
  }
  if (options_.max_wait < absl::ZeroDuration()) return Invalid("max_wait cannot be negative");
  DQUOB_RETURN_IF_ERROR(CheckLimits(options_.limits));
  DQUOB_RETURN_IF_ERROR(
      CheckSecurity(options_.security, !options_.listen.empty(), options_.insecure));
  network_.measures = optimisations_.introspect;
  network_.limits = options_.limits;
  network_.security = options_.security;
  if (!options_.actions_dir.empty()) {
    DQUOB_RETURN_IF_ERROR(registry_.LoadPlugins(options_.actions_dir));
  }
  // With no network, only a caller's own thread gives work, and the loop must keep out of its way.
  DQUOB_RETURN_IF_ERROR(loop().Start([this] {
    if (networked_) RunInlineWork();
  }));
  started_ = true;
  DQUOB_RETURN_IF_ERROR(scheduler_.StartWorkers(options_.workers.value_or(1)));
  // Before any socket opens, so that no peer sees the node without its own rules.
  DQUOB_RETURN_IF_ERROR(Ask([this](const Done<>& done) { housekeeping_->Start(done); }));
  DQUOB_RETURN_IF_ERROR(Ask([this](const Done<>& done) { done(rules_->Restore()); }));
  return Ask([this](const Done<>& done) { done(OpenSockets()); });
}

absl::Status Core::OpenSockets() {
  for (const std::string& endpoint : options_.upstreams) {
    if (jetstream::IsNatsEndpoint(endpoint)) {
      networked_ = true;
      DQUOB_RETURN_IF_ERROR(RelayStored(*this, endpoint));
      continue;
    }
    DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Upstream> upstream, Connect(endpoint));
    directory_.AddUpstream(std::move(upstream));
  }
  if (options_.listen.empty()) return absl::OkStatus();
  Socket::ListenOptions listen{options_.insecure, options_.security};
  if (!options_.accept_channels) listen.max_part_bytes = MaxRequestBytes(options_.limits);
  listen.warn = [this](const std::string& text) { loop().Post([this, text] { Warn(text); }); };
  DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Socket> socket,
                         env_->transport().Listen(options_.listen, listen));
  networked_ = true;
  server_ = Server::Start(*this, std::move(socket));
  return absl::OkStatus();
}

CompileOptions Core::NewCompileOptions() {
  CompileOptions compile{
      .registry = &registry_, .optimise = optimisations_.order_terms, .memory = join_memory_};
  if (options_.limits.query_memory < options_.join_memory_bytes) {
    compile.memory = std::make_shared<MemoryBudget>(options_.limits.query_memory, join_memory_);
  }
  compile.outline = optimisations_.index_filters;
  if (optimisations_.share_work) compile.shared_work = shared_work_;
  if (options_.window_horizon) compile.window_horizon = ToNanos(*options_.window_horizon);
  if (IsOpenToTheWorld() && options_.max_wait != absl::InfiniteDuration()) {
    compile.max_wait = ToNanos(options_.max_wait);
  }
  return compile;
}

void Core::RunAndWait(const std::function<void(const std::function<void()>&)>& work) {
  bool finished = false;
  const auto release = [this, &finished] {
    RunInlineWork();
    MutexLock lock(mutex_);
    finished = true;
    answered_.NotifyAll();
  };
  // The caller is released only once `work`, and whatever gave the result, have returned.
  loop().Post([this, &work, &release] {
    if (!torn_down_) work([this, &release] { loop().Post(release); });
  });
  MutexLock lock(mutex_);
  while (!finished && !stopped_) answered_.Wait(mutex_);
}

absl::StatusOr<std::shared_ptr<Upstream>> Core::Connect(const std::string& endpoint) {
  auto known = connections_.find(endpoint);
  if (known == connections_.end()) {
    DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Upstream> upstream, Upstream::Open(*this, endpoint));
    known = connections_.emplace(endpoint, std::move(upstream)).first;
  }
  networked_ = true;
  if (!std::exchange(sweep_is_set_, true)) {
    loop().At(Now() + kIdleConnectionLife, [this] { CloseIdleConnections(); });
  }
  known->second->connection().Refresh();
  return known->second;
}

void Core::CloseIdleConnections() {
  std::erase_if(connections_, [](const auto& entry) {
    if (entry.second.use_count() > 1) return false;
    entry.second->connection().Leave([] {});
    return true;
  });
  sweep_is_set_ = !connections_.empty();
  if (sweep_is_set_) loop().At(Now() + kIdleConnectionLife, [this] { CloseIdleConnections(); });
}

void Core::ChannelsChanged() {
  rules_->ChannelsChanged();
  waits_.Changed();
  if (server_ != nullptr) server_->ChannelsChanged();
}

void Core::Warn(std::string_view message) const {
  try {
    if (options_.on_warning) options_.on_warning(message);
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody else to tell.
  }
}

void Core::AbortChannels() {
  aborted_ = true;
  housekeeping_->Close();
  const Item end = End{absl::CancelledError(Cat("'", options_.name, "' was shut down"))};
  Pump::FinishAll(network_, end.end()->status);
  for (const std::shared_ptr<Feed>& feed : directory_.AllFeeds()) {
    if (feed->running_rule() == nullptr) feed->channel()->Forward(end);
  }
  for (const auto& [id, query] : queries_) query->AbortStreams(end);
}

void Core::Drain(Instant deadline, const Done<>& done) {
  const auto drained = [this] {
    return std::ranges::none_of(pushes_, &Feed::Finishing) &&
           std::ranges::none_of(
               queries_, [](const auto& entry) { return entry.second->AwaitsAcknowledgement(); });
  };
  waits_.Until(drained, deadline, [this, done](bool held) {
    done(held ? std::exchange(lost_subscriber_, absl::OkStatus())
              : absl::DeadlineExceededError("a subscriber has not yet received everything"));
  });
}

void Core::TearDown(const Done<>& done) {
  torn_down_ = true;
  AbortChannels();
  waits_.Clear();
  pushes_.clear();
  const auto leaving = std::make_shared<size_t>(connections_.size() + (server_ != nullptr ? 1 : 0));
  const auto on_left = [this, leaving] {
    --*leaving;
    waits_.Changed();
  };
  if (server_ != nullptr) server_->listener().Leave(on_left);
  queries_.clear();
  rules_->Clear();
  directory_.Clear();

  for (const auto& [endpoint, upstream] : connections_) upstream->connection().Leave(on_left);
  waits_.Until([leaving] { return *leaving == 0; }, Now() + kGoodbyeWait,
               [this, done](bool) {
                 if (server_ != nullptr) std::exchange(server_, nullptr)->listener().Close();
                 for (const auto& [endpoint, upstream] : std::exchange(connections_, {})) {
                   upstream->connection().Close(absl::CancelledError("the node has stopped"));
                 }
                 done(absl::OkStatus());
               });
}

void Core::Stop() {
  MutexLock stopping(stopping_);
  if (std::exchange(started_, false)) {
    Ask([this](const Done<>& done) { TearDown(done); }).IgnoreError();
  }
  store_threads_->Stop();
  loop().Stop();
  scheduler_.Stop();
  MutexLock lock(mutex_);
  stopped_ = true;
  answered_.NotifyAll();
}

}  // namespace dquob
