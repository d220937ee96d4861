#include "dquob/producer.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/option_names.h"
#include "base/status.h"
#include "base/sync.h"
#include "dquob/node.h"
#include "quoblet/c/next_event.h"
#include "quoblet/c/options.h"

struct dquob_channel {
  explicit dquob_channel(dquob::Publisher opened) : publisher(std::move(opened)), next(publisher) {}

  dquob::Publisher publisher;
  dquob::c::NextEvent next;
};

struct dquob_node {
  explicit dquob_node(dquob::Node opened) : node(std::move(opened)) {}

  dquob::Node node;
  dquob::Mutex mutex;
  std::list<dquob_channel> channels ABSL_GUARDED_BY(mutex);
};

namespace dquob::c {
namespace {

static_assert(DQUOB_NONE == Progress::kNone);

thread_local std::string last_error;

int CodeOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return DQUOB_OK;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kUnimplemented:
      return DQUOB_INVALID;
    case absl::StatusCode::kDeadlineExceeded:
      return DQUOB_TIMEOUT;
    case absl::StatusCode::kResourceExhausted:
      return DQUOB_LIMIT;
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
      return DQUOB_DENIED;
    default:
      return DQUOB_FAILED;
  }
}

// An exception cannot pass through the frames of C or Fortran.
template <typename Body>
absl::Status Caught(const Body& body) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

template <typename Body>
int Call(const Body& body) {
  const absl::Status status = Caught(body);
  if (!status.ok()) last_error = ToStd(status.message());
  return CodeOf(status);
}

template <typename Body>
int CallOn(const dquob_channel* channel, const Body& body) {
  return Call([&] { return channel == nullptr ? Invalid("the channel is NULL") : body(); });
}

template <typename Body>
void SetField(dquob_channel* channel, const char* field, const Body& body) {
  if (channel == nullptr) return;  // dquob_publish will say so.
  channel->next.Note(field == nullptr ? Invalid("a field's name is NULL")
                                      : Prefixed(field, Caught(body)));
}

template <typename T>
void SetValue(dquob_channel* channel, const char* field, const T& value) {
  SetField(channel, field, [&] {
    channel->next.Field(field).Set(value);
    return absl::OkStatus();
  });
}

absl::Duration Timeout(double seconds) {
  return seconds < 0 || std::isnan(seconds) ? absl::InfiniteDuration() : absl::Seconds(seconds);
}

PublishOptions Stamped(int64_t time_ns, int64_t step, double timeout) {
  PublishOptions options = {.timeout = Timeout(timeout)};
  if (time_ns != DQUOB_NONE) options.time_ns = time_ns;
  if (step != DQUOB_NONE) options.step = step;
  return options;
}

absl::StatusOr<Schema> SchemaOf(const char* text, const Advertisement& advertisement) {
  if ((text == nullptr) == advertisement.schema_file.empty()) {
    return Invalid("give either the text of a schema or the option schema_file");
  }
  return text != nullptr ? Schema::FromText(text, advertisement.schema)
                         : Schema::FromFile(advertisement.schema_file, advertisement.schema);
}

absl::Status Open(const char* listen, const char* const* list, dquob_node** node) {
  if (node == nullptr) return Invalid("there is nowhere to put the node");
  *node = nullptr;
  SetFrontEnd(FrontEnd::kC);
  DQUOB_ASSIGN_OR_RETURN(NodeOptions options, ReadNodeOptions(list));
  if (listen != nullptr) options.listen.emplace(options.listen.begin(), listen);
  DQUOB_ASSIGN_OR_RETURN(Node opened, Node::Create(options));
  *node = new dquob_node(std::move(opened));
  return absl::OkStatus();
}

absl::Status Advertise(dquob_node* node, const char* name, const char* text,
                       const char* const* list, dquob_channel** channel) {
  if (channel == nullptr) return Invalid("there is nowhere to put the channel");
  *channel = nullptr;
  if (node == nullptr) return Invalid("the node is NULL");
  if (name == nullptr) return Invalid("the channel's name is NULL");
  DQUOB_ASSIGN_OR_RETURN(const Advertisement advertisement, ReadAdvertisement(list));
  DQUOB_ASSIGN_OR_RETURN(const Schema schema, SchemaOf(text, advertisement));
  DQUOB_ASSIGN_OR_RETURN(Publisher publisher,
                         node->node.Advertise(name, schema, advertisement.channel));
  MutexLock lock(node->mutex);
  *channel = &node->channels.emplace_back(std::move(publisher));
  return absl::OkStatus();
}

absl::Status PublishNext(dquob_channel& channel, const PublishOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const Record record, channel.next.Finish());
  absl::Status status = channel.publisher.Publish(record, options);
  if (absl::IsDeadlineExceeded(status)) channel.next.Keep(record);
  return status;
}

absl::Status EndStream(dquob_channel& channel, const char* error, absl::Duration timeout) {
  if (error == nullptr && channel.next.started()) {
    return absl::FailedPreconditionError(
        "the stream is not complete: fields were set, and dquob_publish was not called");
  }
  // The handle outlives the stream, but the memory of its largest event need not.
  channel.next = NextEvent(channel.publisher);
  return channel.publisher.Close(error == nullptr ? absl::OkStatus() : absl::AbortedError(error),
                                 timeout);
}

}  // namespace
}  // namespace dquob::c

namespace c = dquob::c;

const char* dquob_error() { return c::last_error.c_str(); }

int dquob_open(const char* listen, const char* const* options, dquob_node** node) {
  return c::Call([&] { return c::Open(listen, options, node); });
}

const char* dquob_endpoint(const dquob_node* node, size_t index) {
  if (node == nullptr || index >= node->node.endpoints().size()) return nullptr;
  return node->node.endpoints()[index].c_str();
}

int dquob_reload_keys(dquob_node* node) {
  return c::Call([&] {
    return node == nullptr ? dquob::Invalid("the node is NULL") : node->node.ReloadKeys();
  });
}

int dquob_advertise(dquob_node* node, const char* name, const char* schema,
                    const char* const* options, dquob_channel** channel) {
  return c::Call([&] { return c::Advertise(node, name, schema, options, channel); });
}

int dquob_wait_for_subscribers(dquob_channel* channel, size_t count, double timeout) {
  return c::CallOn(
      channel, [&] { return channel->publisher.WaitForSubscribers(count, c::Timeout(timeout)); });
}

void dquob_set_integer(dquob_channel* channel, const char* field, int64_t value) {
  c::SetValue(channel, field, value);
}

void dquob_set_real(dquob_channel* channel, const char* field, double value) {
  c::SetValue(channel, field, value);
}

void dquob_set_text(dquob_channel* channel, const char* field, const char* text) {
  text == nullptr ? c::SetValue(channel, field, std::nullopt) : c::SetValue(channel, field, text);
}

void dquob_set_array(dquob_channel* channel, const char* field, int type, const void* data,
                     size_t rank, const size_t* shape) {
  c::SetField(channel, field,
              [&] { return channel->next.SetArray(field, type, data, rank, shape); });
}

void dquob_set_block(dquob_channel* channel, const char* field, int type, const void* data,
                     size_t rank, const size_t* shape, const size_t* start, const size_t* whole) {
  c::SetField(channel, field, [&] {
    DQUOB_RETURN_IF_ERROR(channel->next.PlaceBlock(field, rank, shape, start, whole));
    return channel->next.SetArray(field, type, data, rank, shape);
  });
}

void* dquob_borrow_array(dquob_channel* channel, const char* field, int type, size_t rank,
                         const size_t* shape) {
  void* first = nullptr;
  c::SetField(channel, field, [&] {
    DQUOB_ASSIGN_OR_RETURN(first, channel->next.BorrowArray(field, type, rank, shape));
    return absl::OkStatus();
  });
  return c::CallOn(channel, [&] { return channel->next.status(); }) == DQUOB_OK ? first : nullptr;
}

int dquob_wants(dquob_channel* channel, int64_t time_ns, int64_t step, int* wanted) {
  if (wanted != nullptr) *wanted = 0;
  return c::CallOn(channel, [&] {
    if (wanted == nullptr) return dquob::Invalid("there is nowhere to put the answer");
    DQUOB_ASSIGN_OR_RETURN(
        *wanted,
        channel->next.IsWanted(channel->publisher, c::Stamped(time_ns, step, DQUOB_FOREVER)));
    return absl::OkStatus();
  });
}

int dquob_publish(dquob_channel* channel, int64_t time_ns, int64_t step, double timeout) {
  return c::CallOn(channel,
                   [&] { return c::PublishNext(*channel, c::Stamped(time_ns, step, timeout)); });
}

int dquob_publish_bytes(dquob_channel* channel, const void* bytes, size_t size, int64_t time_ns,
                        int64_t step, double timeout) {
  return c::CallOn(channel, [&] {
    if (bytes == nullptr) return dquob::Invalid("the bytes are NULL");
    return channel->publisher.Publish(dquob::Bytes(static_cast<const uint8_t*>(bytes), size),
                                      c::Stamped(time_ns, step, timeout));
  });
}

int dquob_advance(dquob_channel* channel, int64_t time_ns, int64_t step) {
  return c::CallOn(channel, [&] { return channel->publisher.Advance({time_ns, step}); });
}

int dquob_end(dquob_channel* channel, const char* error, double timeout) {
  return c::CallOn(channel, [&] { return c::EndStream(*channel, error, c::Timeout(timeout)); });
}

int dquob_close(dquob_node* node, double timeout) {
  if (node == nullptr) return DQUOB_OK;
  const std::unique_ptr<dquob_node> owned(node);
  return c::Call([&] { return owned->node.Shutdown(c::Timeout(timeout)); });
}
