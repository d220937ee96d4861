#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "dquob/extension.h"
#include "dquob/node.h"
#include "pybind11/stl.h"
#include "python/native/bindings.h"
#include "python/native/callbacks.h"
#include "python/native/handle.h"
#include "python/native/options.h"
#include "python/native/reports.h"
#include "python/native/streams.h"

namespace dquob::python {
namespace {

using NodeHandle = Handle<Node>;
using RuleHandle = Handle<Rule>;

NodeHandle CreateNode(const py::dict& given) {
  const NodeOptions options = ToNodeOptions(given);
  absl::StatusOr<Node> made;
  {
    const Unlocked unlocked;
    made = Node::Create(options);
  }
  const auto node = std::make_shared<Node>(OrRaise(std::move(made)));
  return {node, node.get()};
}

Handle<Publisher> Advertise(const NodeHandle& self, const py::str& channel, const Schema& schema,
                            const py::dict& options) {
  return self.Beside(
      self.Await([channel = FromStr(channel), schema, options = ToChannelOptions(options)](
                     Node& node) { return node.Advertise(channel, schema, options); }));
}

Handle<Inbox> Subscribe(const NodeHandle& self, const py::str& sql, const py::dict& options) {
  return self.Beside(Inbox{self.Await([sql = FromStr(sql), options = ToSubscribeOptions(options)](
                                          Node& node) { return node.Subscribe(sql, options); })});
}

py::object ExplainPlan(const NodeHandle& self, const py::str& sql, const py::dict& options,
                       bool as_dot) {
  const Plan plan = self.Await([sql = FromStr(sql), options = ToSubscribeOptions(options)](
                                   Node& node) { return node.Explain(sql, options); });
  return ToStr(as_dot ? plan.ToDot() : plan.ToText());
}

py::list Deploy(const NodeHandle& self, const py::str& text, const py::dict& options) {
  std::vector<Rule> rules = self.Await([text = FromStr(text), options = ToDeployOptions(options)](
                                           Node& node) { return node.Deploy(text, options); });
  py::list handles;
  for (Rule& rule : rules) handles.append(self.Beside(std::move(rule)));
  return handles;
}

RuleHandle FindRule(const NodeHandle& self, const py::str& name, const py::dict& target) {
  return self.Beside(self.Await([name = FromStr(name), target = ToTarget(target)](Node& node) {
    return node.FindRule(name, target);
  }));
}

// Types are numbered as in Function::Type.
void RegisterFunction(const NodeHandle& self, const py::str& name,
                      const std::vector<int>& arguments, int result, bool pure, bool takes_null,
                      py::object call) {
  Function function{.name = FromStr(name),
                    .result = static_cast<Function::Type>(result),
                    .pure = pure,
                    .takes_null = takes_null,
                    .replaceable = true};
  for (const int type : arguments) function.arguments.push_back(static_cast<Function::Type>(type));
  SetCall(function, self.node(), std::move(call));
  self.Await([function](Node& node) { return node.Register(function); });
}

void RegisterAction(const NodeHandle& self, const py::str& name, bool pure, py::object bind) {
  Action action{.name = FromStr(name), .pure = pure, .replaceable = true};
  SetBind(action, self.node(), std::move(bind));
  self.Await([action](Node& node) { return node.Register(action); });
}

py::list ListChannels(const NodeHandle& self, const py::dict& target) {
  py::list channels;
  for (const ChannelInfo& channel :
       self.Await([target = ToTarget(target)](Node& node) { return node.Channels(target); })) {
    channels.append(ToDict(channel));
  }
  return channels;
}

py::object ReadStats(const NodeHandle& self, const py::dict& target) {
  return ToDict(self.Await([target = ToTarget(target)](Node& node) { return node.Stats(target); }));
}

void SetAllowed(const NodeHandle& self, const py::list& given) {
  self.Await([grants = ToGrants(given)](Node& node) {
    return node.SetAllowed(grants.first, grants.second);
  });
}

void BindRule(py::module_& module) {
  using Self = const RuleHandle&;
  py::class_<RuleHandle>(module, "Rule")
      .def("name", [](Self self) { return ToStr(self.get().name()); })
      .def("explain", [](Self self) { return ToStr(self.Await(std::mem_fn(&Rule::Explain))); })
      .def("replace",
           [](Self self, const py::str& text, const py::dict& values) {
             self.Await([text = FromStr(text), values = ToParameters(values)](Rule& rule) {
               return rule.Replace(text, values);
             });
           })
      .def("enable", [](Self self) { self.Await(std::mem_fn(&Rule::Enable)); })
      .def("disable", [](Self self) { self.Await(std::mem_fn(&Rule::Disable)); })
      .def("remove", [](Self self) { self.Await(std::mem_fn(&Rule::Remove)); });
}

}  // namespace

void BindNode(py::module_& module) {
  BindRule(module);
  using Self = const NodeHandle&;
  py::class_<NodeHandle>(module, "Node")
      .def(py::init(&CreateNode))
      .def("endpoints", [](Self self) { return self.get().endpoints(); })
      .def("refuse_in_callback", [](Self self) { RefuseInCallback(self.node()); })
      .def("advertise", Advertise)
      .def("subscribe", Subscribe)
      .def("explain", ExplainPlan)
      .def("deploy", Deploy)
      .def("work",
           [](Self self, const py::str& text, const py::dict& options) {
             self.Await([text = FromStr(text), options = ToWorkOptions(options)](Node& node) {
               return node.Work(text, options);
             });
           })
      .def("find_rule", FindRule)
      .def("register_function", RegisterFunction)
      .def("register_action", RegisterAction)
      .def("channels", ListChannels)
      .def("stats", ReadStats)
      .def("reload_keys", [](Self self) { self.Await(std::mem_fn(&Node::ReloadKeys)); })
      .def("set_allowed", SetAllowed)
      .def("wait_for_subscribers",
           [](Self self, size_t count, py::handle timeout) {
             self.Await([count, timeout = ToDuration(timeout)](Node& node) {
               return node.WaitForSubscribers(count, timeout);
             });
           })
      .def(
          "drain",
          [](Self self, py::handle timeout) {
            self.Await([timeout = ToDuration(timeout)](Node& node) { return node.Drain(timeout); });
          })
      .def("shutdown", [](Self self, py::handle timeout) {
        self.Await([timeout = ToDuration(timeout)](Node& node) { return node.Shutdown(timeout); });
      });
}

}  // namespace dquob::python
