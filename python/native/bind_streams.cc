#include <array>
#include <optional>
#include <string>
#include <utility>

#include "dquob/publisher.h"
#include "pybind11/stl.h"
#include "python/native/bindings.h"
#include "python/native/handle.h"
#include "python/native/options.h"
#include "python/native/reading.h"
#include "python/native/streams.h"
#include "python/native/writing.h"
#include "quoblet/api/publisher_blocks.h"

namespace dquob::python {
namespace {

using PublisherHandle = Handle<Publisher>;
using InboxHandle = Handle<Inbox>;

// In the order of Gap::Reason.
constexpr std::array kGapWords = {"slow_subscriber", "superseded", "malformed", "action_failed",
                                  "producer_lost",   "evicted",    "late",      "expired",
                                  "missed_start"};

void Publish(const PublisherHandle& self, py::handle event, std::optional<int64_t> time_ns,
             std::optional<int64_t> step, py::handle timeout) {
  Publisher& publisher = self.get();
  // Only `bytes` cannot change while the GIL is released.
  const bool is_borrowed = PyBytes_CheckExact(event.ptr());
  const Record record =
      is_borrowed ? Record() : ToRecord(publisher.schema(), event, BlocksOf(publisher));
  const Bytes bytes = is_borrowed
                          ? Bytes(reinterpret_cast<const uint8_t*>(PyBytes_AS_STRING(event.ptr())),
                                  PyBytes_GET_SIZE(event.ptr()))
                          : Bytes();
  const absl::Status status = InSlices(ToDuration(timeout), [&](absl::Duration slice) {
    const PublishOptions options{time_ns, step, slice};
    return is_borrowed ? publisher.Publish(bytes, options) : publisher.Publish(record, options);
  });
  CheckInterrupt();
  OrRaise(status);
}

bool Wants(const PublisherHandle& self, py::handle fields, std::optional<int64_t> time_ns,
           std::optional<int64_t> step) {
  Publisher& publisher = self.get();
  const Record scalars = ToScalars(publisher.schema(), fields);
  absl::StatusOr<bool> is_wanted;
  const absl::Status status = InSlices(absl::ZeroDuration(), [&](absl::Duration) {
    is_wanted = publisher.Wants(scalars.bytes(), {time_ns, step});
    return is_wanted.status();
  });
  CheckInterrupt();
  OrRaise(status);
  return *is_wanted;
}

void Advance(const PublisherHandle& self, std::optional<int64_t> time_ns,
             std::optional<int64_t> step) {
  Publisher& publisher = self.get();
  const Progress progress{time_ns.value_or(Progress::kNone), step.value_or(Progress::kNone)};
  const absl::Status status =
      InSlices(absl::ZeroDuration(), [&](absl::Duration) { return publisher.Advance(progress); });
  CheckInterrupt();
  OrRaise(status);
}

py::object FromMark(const Item& item) {
  const py::module_ marks = py::module_::import("dquob._marks");
  const auto bound = [](int64_t at) { return at == Progress::kNone ? py::none() : py::cast(at); };
  const auto from_progress = [&](const Progress& progress) -> py::object {
    return marks.attr("Progress")(bound(progress.time_ns), bound(progress.step));
  };
  const Gap* gap = item.gap();
  if (gap == nullptr) return from_progress(*item.progress());
  const py::object until = gap->until ? from_progress(*gap->until) : py::none();
  return marks.attr("Gap")(kGapWords.at(static_cast<size_t>(gap->reason)), gap->count,
                           ToStr(gap->detail), ToStr(gap->ToString()), until);
}

absl::Status CopyToTape(Inbox& inbox, const Item& item) {
  if (!inbox.tape) return absl::OkStatus();
  absl::Status status = inbox.tape->writer->Write(inbox.tape->topic, item);
  if (item.end() != nullptr) inbox.tape.reset();
  return status;
}

py::object NextItem(const InboxHandle& self, py::handle timeout) {
  Inbox& inbox = self.get();
  RefuseInCallback(self.node());
  if (!inbox.kept.empty()) {
    Item item = std::move(inbox.kept.front());
    inbox.kept.erase(inbox.kept.begin());
    return FromItem(std::move(item));
  }
  absl::StatusOr<Item> item;
  const absl::Status status = InSlices(ToDuration(timeout), [&](absl::Duration slice) {
    std::unique_lock lock(*inbox.reading, std::try_to_lock);
    if (!lock && !lock.try_lock_for(absl::ToChronoNanoseconds(slice))) {
      return absl::DeadlineExceededError("");
    }
    item = inbox.subscription.Next(slice);
    return item.ok() ? CopyToTape(inbox, *item) : item.status();
  });
  try {
    CheckInterrupt();
    OrRaise(absl::IsDeadlineExceeded(status) ? absl::DeadlineExceededError("no event came in time")
                                             : status);
  } catch (const py::error_already_set&) {
    if (item.ok()) inbox.kept.push_back(*std::move(item));
    throw;
  }
  return FromItem(*std::move(item));
}

void CommitPlace(const InboxHandle& self) {
  if (!self.get().kept.empty()) {
    Raise(absl::FailedPreconditionError("an interrupted call left an item unread; read it first"));
  }
  self.Await([](Inbox& inbox) {
    const std::lock_guard lock(*inbox.reading);
    return inbox.subscription.Commit();
  });
}

}  // namespace

py::object FromItem(Item item) {
  if (Event* event = item.event()) return py::cast(EventRecord(std::move(*event)));
  if (item.end() == nullptr) return FromMark(item);
  OrRaise(item.end()->status);
  return py::none();
}

void BindStreams(py::module_& module) {
  py::class_<Draft>(module, "Draft").def("arrays", &Draft::arrays).def("finish", &Draft::Finish);

  py::class_<PublisherHandle>(module, "Publisher")
      .def("schema", [](const PublisherHandle& self) { return self.get().schema(); })
      .def("publish", Publish)
      .def("wants", Wants)
      .def("borrow",
           [](const PublisherHandle& self, const py::dict& shapes) {
             return Draft(self.get().schema(), BlocksOf(self.get()), shapes);
           })
      .def("advance", Advance)
      .def("wait_for_subscribers",
           [](const PublisherHandle& self, size_t count, py::handle timeout) {
             self.Await([count, timeout = ToDuration(timeout)](Publisher& publisher) {
               return publisher.WaitForSubscribers(count, timeout);
             });
           })
      .def("close", [](const PublisherHandle& self, py::handle error, py::handle timeout) {
        const absl::Status status =
            error.is_none() ? absl::OkStatus() : absl::AbortedError(FromStr(error));
        self.Await([status, timeout = ToDuration(timeout)](Publisher& publisher) {
          return publisher.Close(status, timeout);
        });
      });

  py::class_<InboxHandle>(module, "Subscription")
      .def("schema", [](const InboxHandle& self) { return self.get().subscription.schema(); })
      .def("placement",
           [](const InboxHandle& self) {
             const PlacementChoice& choice = self.get().subscription.placement();
             return py::make_tuple(PlacementWord(choice.placement), ToStr(choice.reason));
           })
      .def("next", NextItem)
      .def("commit", CommitPlace)
      .def("set_parameters",
           [](const InboxHandle& self, const py::dict& values) {
             self.Await([values = ToParameters(values)](Inbox& inbox) {
               return inbox.subscription.SetParameters(values);
             });
           })
      .def("close", [](const InboxHandle& self) {
        Inbox& inbox = self.get();
        const Unlocked unlocked;
        inbox.subscription.Close();
      });
}

}  // namespace dquob::python
