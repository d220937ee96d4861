#include "quoblet/api/node_root.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "base/option_names.h"
#include "base/status.h"
#include "channels/session/access.h"
#include "channels/session/local_link.h"
#include "channels/session/pump.h"
#include "quoblet/api/default_memory.h"
#include "quoblet/server/server.h"
#include "quoblet/stores/stored_relay.h"
#include "schemas/limit_table.h"
#include "store/jetstream/address.h"

namespace dquob {
namespace {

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
  if (!options.memory_bytes) options.memory_bytes = DefaultMemoryBytes();
  return options;
}

Policy PolicyFor(const NodeOptions& options) {
  const bool earliest = options.scheduling == Scheduling::kEarliestJobFirst;
  Policy policy = options.workers == 0 ? Policy::Deterministic(earliest) : Policy{earliest};
  policy.limits = options.limits;
  return policy;
}

}  // namespace

NodeRoot::NodeRoot(NodeOptions options, const Optimisations& optimisations,
                   std::shared_ptr<Env> own_env)
    : env(std::move(own_env)),
      settings{WithDefaults(std::move(options)), optimisations},
      network(*env, settings.options.name, ToNanos(settings.options.lease)),
      scheduler(PolicyFor(settings.options), [&clock = env->clock()] { return clock.Now(); }),
      stores{.env = *env,
             .settings = settings,
             .caller = caller,
             .directory = directory,
             .compiler = compiler,
             .deliveries = deliveries,
             .is_rule = [this](const std::string& name) { return rules.Has(name); }} {
  // A queue that outlives the node is given nothing more, and so causes no pressure.
  network.memory = settings.memory = std::make_shared<QueueMemory>(
      settings.options.memory_bytes.value_or(0), [this, weak_env = std::weak_ptr(env)] {
        if (const std::shared_ptr<Env> alive = weak_env.lock())
          alive->loop().Post([this] { RelieveQueues(); });
      });
  directory.OnChange([this](const Directory::Change& change) {
    if (change.is_total) waits.AllChanged();
    for (const std::string& name : change.names) waits.Changed(name);
    waits.Changed();
  });
}

NodeRoot::~NodeRoot() = default;

void NodeRoot::RelieveQueues() const {
  for (const std::string& reader : settings.memory->Relieve()) {
    settings.Warn(Cat("this node's queues have used up ", OptionName(OptionId::kMemory), ", so ",
                      reader, ", which is among the furthest behind, is losing events"));
  }
}

absl::Status NodeRoot::CheckOptions() const {
  const NodeOptions& options = settings.options;
  constexpr size_t kMaxWorkers = 1024;
  if (options.lease <= absl::ZeroDuration()) return Invalid("the lease must be more than zero");
  if (options.workers > kMaxWorkers) return Invalid("at most ", kMaxWorkers, " workers can run");
  if (options.memory_bytes == 0) return Invalid("the memory for queues must be more than zero");
  if (options.join_memory_bytes == 0) return Invalid("the join memory must be more than zero");
  if (options.window_horizon && *options.window_horizon < absl::Nanoseconds(1)) {
    return Invalid("the window horizon must be more than zero");
  }
  if (options.max_wait < absl::ZeroDuration()) return Invalid("max_wait cannot be negative");
  DQUOB_RETURN_IF_ERROR(CheckLimits(options.limits));
  return CheckSecurity(options.security, !options.listen.empty(), options.insecure);
}

absl::Status NodeRoot::Start() {
  DQUOB_RETURN_IF_ERROR(CheckOptions());
  const NodeOptions& options = settings.options;
  network.measures = settings.optimisations.introspect;
  network.limits = options.limits;
  network.security = options.security;
  if (const std::shared_ptr<LocalPort> port = env->NewLocalPort(network)) {
    network.blocks = port->blocks();
    port_ = port;
    if (options.shared_memory) network.port = port;
  }
  scheduler.BuildIn(network.blocks);
  if (HasGrants(options.security)) {
    keys_ = std::make_shared<KeyList>();
    DQUOB_RETURN_IF_ERROR(keys_->Replace(options.security.allow, options.security.allow_files));
  }
  if (!options.actions_dir.empty())
    DQUOB_RETURN_IF_ERROR(compiler.registry().LoadPlugins(options.actions_dir));
  DQUOB_RETURN_IF_ERROR(scheduler.StartWorkers(options.workers.value_or(1)));
  // With no network, only a caller's own thread gives work, and the loop must keep out of its way.
  DQUOB_RETURN_IF_ERROR(env->loop().Start([this] {
    if (settings.is_networked) scheduler.RunIfWorkerless();
  }));
  started_ = true;
  // Before any socket opens, so that no peer sees the node without its own rules.
  DQUOB_RETURN_IF_ERROR(caller.Ask([this](const Done<>& done) { housekeeping.Start(done); }));
  DQUOB_RETURN_IF_ERROR(caller.Ask([this](const Done<>& done) { done(rules.Restore()); }));
  return caller.Ask([this](const Done<>& done) { done(OpenSockets()); });
}

absl::Status NodeRoot::OpenSockets() {
  NodeOptions& options = settings.options;
  for (const std::string& endpoint : options.upstreams) {
    if (jetstream::IsNatsEndpoint(endpoint)) {
      settings.is_networked = true;
      DQUOB_RETURN_IF_ERROR(RelayStored(stores, endpoint));
      continue;
    }
    DQUOB_ASSIGN_OR_RETURN(const std::shared_ptr<Supplier> upstream, upstreams.Connect(endpoint));
    if (std::ranges::count(directory.upstreams(), upstream) > 0) continue;
    directory.AddUpstream(upstream);
    barrier.Introduce(*upstream);
  }
  if (options.listen.empty()) return absl::OkStatus();
  Socket::ListenOptions listen{options.insecure, options.security};
  if (keys_ != nullptr) listen.identify = std::bind_front(&KeyList::Identify, keys_);
  listen.warn = [this](const std::string& text) {
    env->loop().Post([this, text] { settings.Warn(text); });
  };
  DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Socket> socket,
                         env->transport().Listen(options.listen, listen));
  settings.is_networked = true;
  server_ = Server::Start(
      {settings, network, waits, directory, barrier, compiler, rules, subscriptions, census, stalls,
       placer, [this] { return housekeeping.Stats(); }, engine, keys_},
      std::move(socket));
  return absl::OkStatus();
}

absl::Status NodeRoot::ChangeKeys(const std::function<absl::Status(KeyList&)>& change) {
  if (keys_ == nullptr) {
    return absl::FailedPreconditionError(Cat("this node was started without ",
                                             OptionName(OptionId::kAllow),
                                             ", so it has no keys to change"));
  }
  const absl::Status changed = change(*keys_);
  return caller.Ask([&](const Done<>& done) {
    if (server_ != nullptr) server_->ReviewKeys();
    done(changed);
  });
}

void NodeRoot::AbortChannels() {
  settings.is_stopping = true;
  waits.AllChanged();
  housekeeping.Close();
  const Item end = End{absl::CancelledError(Cat("'", settings.options.name, "' was shut down"))};
  Pump::FinishAll(network, end.end()->status);
  for (const std::shared_ptr<Feed>& feed : directory.AllFeeds()) {
    if (!feed->Inputs()) feed->channel()->Forward(end);
  }
  for (const auto& [id, part] : subscriptions.parts()) part->AbortStreams(end);
}

bool NodeRoot::IsDrained() {
  // Each is asked, so that the barrier's patience with all of them runs at once.
  const auto is_awaited = [&](const std::shared_ptr<Feed>& feed) {
    return feed->Finishing() && barrier.Holds(*feed, /*only_peers=*/true);
  };
  return std::ranges::count_if(directory.AllFeeds(), is_awaited) == 0 &&
         !deliveries.AnyIsFinishing() &&
         std::ranges::none_of(subscriptions.parts(), [](const auto& entry) {
           return entry.second->AwaitsAcknowledgement();
         });
}

void NodeRoot::Drain(Instant deadline, const Done<>& done) {
  waits.Until(
      [this] { return IsDrained(); }, deadline,
      [this, done, leaving = stalls.Leaving()](bool held) {
        if (!held)
          return done(absl::DeadlineExceededError("a subscriber has not yet received everything"));
        done(server_ != nullptr ? server_->TakeLostSubscriber() : absl::OkStatus());
      });
}

void NodeRoot::TearDown(const Done<>& done) {
  caller.Close();
  AbortChannels();
  waits.Clear();
  deliveries.Clear();
  const auto leaving = std::make_shared<size_t>(upstreams.size() + (server_ != nullptr ? 1 : 0));
  const auto on_left = [this, leaving] {
    --*leaving;
    waits.Changed();
  };
  if (server_ != nullptr) server_->listener().Leave(on_left);
  subscriptions.Clear();
  rules.Clear();
  directory.Clear();
  upstreams.Leave(on_left);
  waits.Until([leaving] { return *leaving == 0; }, env->Now() + kGoodbyeWait,
              [this, done](bool) {
                if (server_ != nullptr) std::exchange(server_, nullptr)->listener().Close();
                upstreams.Close();
                waits.Clear();
                done(absl::OkStatus());
              });
}

void NodeRoot::Stop() {
  MutexLock stopping(stopping_);
  if (std::exchange(started_, false))
    caller.Ask([this](const Done<>& done) { TearDown(done); }).IgnoreError();
  stores.threads.Stop();
  env->loop().Stop();
  scheduler.Stop();
}

}  // namespace dquob
