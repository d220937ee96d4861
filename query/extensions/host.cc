#include "query/extensions/host.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>
#include <utility>

#include "base/limits.h"
#include "base/status.h"
#include "query/extensions/values.h"

namespace dquob {
namespace {

// Runs `work` if the call is in one of `phases` and has its pointers, and notes a failure. No
// exception may unwind through the plug-in's C.
template <typename Work>
void Serve(dquob_call* call, const char* name, unsigned phases, bool has_pointers, Work work) {
  Host& host = *static_cast<Host*>(call);
  absl::Status status;
  try {
    if ((host.phase & phases) == 0) {
      status = Invalid("cannot be used here");
    } else {
      status = has_pointers ? work(host) : Invalid("was given a null pointer");
    }
  } catch (const std::exception& exception) {
    status = absl::UnknownError(exception.what());
  }
  if (!status.ok()) host.status.Update(Prefixed(name, status));
}

void Fail(dquob_call* call, const char* message) {
  static_cast<Host*>(call)->status.Update(
      absl::UnknownError(message == nullptr ? "failed" : message));
}

void Give(dquob_call* call, const dquob_value* result) {
  Serve(call, "give", Host::kFunction, result != nullptr, [&](Host& host) -> absl::Status {
    DQUOB_ASSIGN_OR_RETURN(host.result, FromPluginValue(*result));
    return absl::OkStatus();
  });
}

const dquob_field* FieldOf(dquob_call* call, int32_t object, size_t index) {
  const dquob_field* field = nullptr;
  Serve(call, "field", Host::kBind | Host::kRun, true, [&](Host& host) {
    field = host.input->FieldAt(object, index);
    return absl::OkStatus();
  });
  return field;
}

const uint8_t* SchemaOf(dquob_call* call, size_t* size) {
  Bytes binary;
  Serve(call, "schema", Host::kBind | Host::kRun, size != nullptr, [&](Host& host) {
    binary = host.input->schema().binary();
    return absl::OkStatus();
  });
  if (size != nullptr) *size = binary.size();
  return binary.data();
}

void Declare(dquob_call* call, const char* fbs) {
  Serve(call, "declare", Host::kBind, fbs != nullptr, [&](Host& host) -> absl::Status {
    DQUOB_ASSIGN_OR_RETURN(host.output, Schema::FromText(fbs));
    return absl::OkStatus();
  });
}

dquob_value Get(dquob_call* call, const char* path) {
  dquob_value value{};
  Serve(call, "get", Host::kRun, path != nullptr, [&](Host& host) -> absl::Status {
    DQUOB_ASSIGN_OR_RETURN(value, GetPluginValue(host.event->record, path));
    return absl::OkStatus();
  });
  return value;
}

void Visit(dquob_call* call, void (*visitor)(const dquob_place*, void*), void* context) {
  Serve(call, "visit", Host::kRun, visitor != nullptr, [&](Host& host) {
    host.input->Visit(host.event->record.bytes(),
                      [&](const dquob_place& place) { visitor(&place, context); });
    return absl::OkStatus();
  });
}

uint8_t* CopyRecord(dquob_call* call) {
  uint8_t* copy = nullptr;
  Serve(call, "copy", Host::kRun, true, [&](Host& host) {
    const Bytes original = host.event->record.bytes();
    size_t room = original.size() + kMaxAlignment;
    std::shared_ptr<uint8_t[]> memory(new uint8_t[room]);
    void* start = memory.get();
    std::align(kMaxAlignment, original.size(), start, room);
    std::memcpy(start, original.data(), original.size());
    host.copies.push_back({std::move(memory), static_cast<uint8_t*>(start)});
    copy = host.copies.back().bytes;
    return absl::OkStatus();
  });
  return copy;
}

absl::StatusOr<Record> ToRecord(Host& host, Bytes bytes) {
  const Record& original = host.event->record;
  const bool whole = bytes.size() == original.bytes().size();
  if (whole && bytes.data() == original.bytes().data()) return original;
  const auto copy = std::ranges::find(host.copies, bytes.data(), &Host::Copy::bytes);
  if (copy == host.copies.end()) return Record::Copy(host.output, bytes);
  if (!whole) return Invalid("a copy must be emitted with the size of the record");
  const Buffer buffer(copy->memory, bytes);
  absl::StatusOr<Record> record = Record::Share(host.output, buffer);
  if (record.ok()) host.copies.erase(copy);
  return record;
}

void Emit(dquob_call* call, const uint8_t* bytes, size_t size) {
  Serve(call, "emit", Host::kRun, bytes != nullptr, [&](Host& host) -> absl::Status {
    DQUOB_ASSIGN_OR_RETURN(Record record, ToRecord(host, {bytes, size}));
    host.emitted->push_back(std::move(record));
    return absl::OkStatus();
  });
}

RecordBuilder& BuilderOf(Host& host) {
  return host.builder ? *host.builder : host.builder.emplace(host.output);
}

void Set(dquob_call* call, const char* path, const dquob_value* value) {
  Serve(call, "set", Host::kRun, path != nullptr && value != nullptr, [&](Host& host) {
    host.building = true;
    return SetPluginValue(BuilderOf(host), path, *value);
  });
}

void EmitNew(dquob_call* call) {
  Serve(call, "emit_new", Host::kRun, true, [&](Host& host) -> absl::Status {
    host.building = false;
    DQUOB_ASSIGN_OR_RETURN(Record record, BuilderOf(host).Finish());
    host.emitted->push_back(std::move(record));
    return absl::OkStatus();
  });
}

}  // namespace

Host::Host(Phase first_phase)
    : dquob_call{.fail = Fail,
                 .give = Give,
                 .field = FieldOf,
                 .schema = SchemaOf,
                 .declare = Declare,
                 .get = Get,
                 .visit = Visit,
                 .copy = CopyRecord,
                 .emit = Emit,
                 .set = Set,
                 .emit_new = EmitNew},
      phase(first_phase) {}

}  // namespace dquob
