#include "dquob/rule.h"

#include <utility>

#include "base/status.h"
#include "query/cautions.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/node_root.h"
#include "quoblet/client/upstream.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/rules/rule_book.h"

namespace dquob {

class Rule::Impl {
 public:
  static Rule Handle(Impl impl) { return Rule(std::make_shared<Impl>(std::move(impl))); }

  std::shared_ptr<NodeRoot> root;
  Target target;
  std::string name;
};

namespace {

using Answer = Done<absl::StatusOr<Texts>>;

// On the loop.
void AskOtherNode(NodeRoot& root, const Target& target, wire::RequestT request,
                  const Answer& done) {
  const absl::StatusOr<std::shared_ptr<Upstream>> node = root.upstreams.Connect(target.endpoint);
  if (!node.ok()) return done(node.status());
  (*node)->Call(std::move(request), root.env->clock().After(target.timeout),
                [done](const auto& reply) {
                  if (!reply.ok()) return done(reply.status());
                  if ((*reply)->texts.empty())
                    return done(absl::DataLossError("the peer sent an empty reply"));
                  done((*reply)->texts);
                });
}

absl::StatusOr<Texts> Deploy(NodeRoot& root, std::string_view text, const DeployOptions& options,
                             const std::string& replaces) {
  DeployRequest request{.text = {.parameters = options.parameters},
                        .replaces = replaces,
                        .is_local = true,
                        .independent = options.independent};
  DQUOB_ASSIGN_OR_RETURN(request.text.script,
                         Script::Parse(text, options.text_name, root.settings.options.limits));
  return root.caller.Ask<absl::StatusOr<Texts>>([&](const Answer& done) {
    for (const std::string& caution : CautionsOf(request.text.script)) root.settings.Warn(caution);
    if (options.target.endpoint.empty()) {
      return root.rules.Deploy(request, root.env->clock().After(options.target.timeout), done);
    }
    wire::RequestT message;
    message.deploy = std::make_unique<wire::DeployT>();
    message.deploy->query = ToWire(request.text);
    // Only that node can compile it, so its errors must point into the user's own text.
    message.deploy->query->text = text;
    message.deploy->origin = options.text_name;
    message.deploy->replaces = replaces;
    message.deploy->independent = options.independent;
    AskOtherNode(root, options.target, std::move(message), done);
  });
}

absl::StatusOr<std::string> Command(const Rule::Impl& rule, wire::RuleVerb verb) {
  NodeRoot& root = *rule.root;
  DQUOB_ASSIGN_OR_RETURN(const Texts texts,
                         root.caller.Ask<absl::StatusOr<Texts>>([&](const Answer& done) {
                           if (rule.target.endpoint.empty())
                             return root.rules.Command(verb, rule.name, done);
                           wire::RequestT message;
                           message.rule = std::make_unique<wire::RuleCommandT>();
                           message.rule->verb = verb;
                           message.rule->name = rule.name;
                           AskOtherNode(root, rule.target, std::move(message), done);
                         }));
  return texts.front();
}

}  // namespace

absl::StatusOr<std::vector<Rule>> DeployRules(const std::shared_ptr<NodeRoot>& root,
                                              std::string_view text, const DeployOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const Texts names, Deploy(*root, text, options, ""));
  std::vector<Rule> rules;
  rules.reserve(names.size());
  for (const std::string& name : names) {
    rules.push_back(Rule::Impl::Handle({root, options.target, name}));
  }
  return rules;
}

absl::StatusOr<Rule> OpenRule(const std::shared_ptr<NodeRoot>& root, std::string_view name,
                              const Target& target) {
  Rule::Impl impl{root, target, std::string(name)};
  DQUOB_ASSIGN_OR_RETURN(impl.name, Command(impl, wire::RuleVerb::Find));
  return Rule::Impl::Handle(std::move(impl));
}

Rule::Rule(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}
Rule::Rule(Rule&&) noexcept = default;
Rule& Rule::operator=(Rule&&) noexcept = default;
Rule::~Rule() = default;

const std::string& Rule::name() const { return impl_->name; }

absl::StatusOr<std::string> Rule::Explain() { return Command(*impl_, wire::RuleVerb::Explain); }

absl::Status Rule::Replace(std::string_view text, const Parameters& parameters) {
  return Deploy(*impl_->root, text, {impl_->target, parameters}, impl_->name).status();
}

absl::Status Rule::Enable() { return Command(*impl_, wire::RuleVerb::Enable).status(); }

absl::Status Rule::Disable() { return Command(*impl_, wire::RuleVerb::Disable).status(); }

absl::Status Rule::Remove() { return Command(*impl_, wire::RuleVerb::Remove).status(); }

}  // namespace dquob
