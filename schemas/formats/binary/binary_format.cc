// One FlatBuffer, or several that each follow their size.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/limits.h"
#include "base/status.h"
#include "schemas/access.h"
#include "schemas/formats/text/format.h"

namespace dquob::reading {
namespace {

constexpr size_t kWord = sizeof(uint32_t);

uint32_t WordAt(std::string_view data, size_t index) {
  return Load<uint32_t>(reinterpret_cast<const uint8_t*>(data.data()) + kWord * index);
}

class Binary final : public Format {
 public:
  explicit Binary(const InputContext& context) : context_(context) {}

  absl::StatusOr<Inference> Infer(InputBuffer& /*input*/) override {
    return Invalid(context_.name, ": it is not text; if it holds FlatBuffers, give --schema");
  }

  absl::Status Start(InputBuffer& input, const Schema& schema) override {
    input_ = &input;
    schema_ = schema;
    count_ = 0;
    return absl::OkStatus();
  }

  absl::StatusOr<Bytes> Next() override {
    absl::Status status = input_->FillTo(2 * kWord);
    if (status.ok() && input_->data().empty()) return Bytes();
    ++count_;
    if (status.ok()) status = count_ == 1 ? TakeFirst() : TakePrefixed();
    if (!status.ok()) return Prefixed(Position(), status);
    return Bytes(record_);
  }

  std::string Position() const override { return Cat(context_.name, ": record ", count_); }

 private:
  // Nothing marks a size prefix. But after one comes the offset of the root, which is smaller.
  absl::Status TakeFirst() {
    const std::string_view data = input_->data();
    if (data.size() < 2 * kWord || WordAt(data, 1) < kWord || WordAt(data, 1) >= WordAt(data, 0)) {
      return TakeWhole();
    }
    absl::Status status = TakePrefixed();
    // A buffer whose root comes last can start in the same way.
    if (absl::IsInvalidArgument(status) && (context_.regular || input_->ended()) &&
        TakeWhole().ok()) {
      return absl::OkStatus();
    }
    return status;
  }

  absl::Status TakeWhole() {
    while (!input_->ended()) DQUOB_RETURN_IF_ERROR(input_->Fill());
    Copy(input_->data());
    DQUOB_RETURN_IF_ERROR(Check());
    input_->Consume(record_.size());
    return absl::OkStatus();
  }

  absl::Status TakePrefixed() {
    if (input_->data().size() < 2 * kWord) return Invalid("it is cut short");
    const size_t size = WordAt(input_->data(), 0);
    if (size < 2 * kWord || size > context_.options.max_record_bytes) {
      return Invalid("its size prefix gives ", size, " bytes, which is not from 8 to the limit of ",
                     context_.options.max_record_bytes);
    }
    DQUOB_RETURN_IF_ERROR(input_->FillTo(kWord + size));
    const std::string_view data = input_->data().substr(0, kWord + size);
    if (data.size() < kWord + size) {
      return Invalid("it is cut short: ", data.size() - kWord, " of its ", size,
                     " bytes are there");
    }
    // Records of one file are aligned alike, so the way that worked last is tried first.
    absl::Status status = Unprefix(data);
    if (!status.ok()) {
      aligned_with_prefix_ = !aligned_with_prefix_;
      if (!Unprefix(data).ok()) return status;
    }
    input_->Consume(data.size());
    return absl::OkStatus();
  }

  // FlatBuffers aligns fields with the prefix counted, so its room is kept, and the root's offset
  // and the identifier move up into it. Other writers put a size before a finished buffer.
  absl::Status Unprefix(std::string_view data) {
    Copy(aligned_with_prefix_ ? data : data.substr(kWord));
    if (aligned_with_prefix_) {
      const uint32_t root = WordAt(data, 1) + kWord;
      std::memcpy(record_.data(), &root, kWord);
      std::memcpy(record_.data() + kWord, record_.data() + 2 * kWord, kWord);
    }
    return Check();
  }

  void Copy(std::string_view data) {
    storage_.resize(std::max(storage_.size(), data.size() + kMaxAlignment));
    void* start = storage_.data();
    size_t room = storage_.size();
    std::align(kMaxAlignment, data.size(), start, room);
    std::memcpy(start, data.data(), data.size());
    record_ = {static_cast<uint8_t*>(start), data.size()};
  }

  absl::Status Check() const {
    const std::string& wanted = ModelOf(schema_).file_identifier;
    if (!wanted.empty() && record_.size() >= 2 * kWord) {
      const std::string_view found(reinterpret_cast<const char*>(record_.data()) + kWord, kWord);
      if (found != wanted && std::ranges::all_of(found, absl::ascii_isprint)) {
        return Invalid("its file identifier is ", Shown(found), ", but that of ", schema_.name(),
                       " is ", Shown(wanted), "; check --schema");
      }
    }
    const absl::Status status = schema_.Verify(record_);
    if (status.ok()) return absl::OkStatus();
    return Invalid(status.message(), "; check --schema");
  }

  const InputContext& context_;
  InputBuffer* input_ = nullptr;
  Schema schema_;
  uint64_t count_ = 0;
  bool aligned_with_prefix_ = true;
  std::vector<uint8_t> storage_;
  std::span<uint8_t> record_;  // Aligned, in `storage_`.
};

}  // namespace

std::unique_ptr<Format> BinaryFormat(const InputContext& context) {
  return std::make_unique<Binary>(context);
}

}  // namespace dquob::reading
