#include "store/mcap/compression.h"

#include <lz4frame.h>
#include <zstd.h>

#include <algorithm>
#include <span>

#include "base/status.h"
#include "schemas/formats/text/input.h"

namespace dquob::mcap {
namespace {

// A recorder must keep up with its stream, so speed counts for more than size.
constexpr int kZstdLevel = 1;
constexpr size_t kFirstRoom = size_t{64} << 10;

// What one call of a streaming decompressor did.
struct Stride {
  size_t taken = 0;
  size_t made = 0;
  bool frame_ended = false;
  const char* error = nullptr;
};

Stride Decompress(ZSTD_DCtx* context, std::string_view packed, std::span<char> room) {
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  ZSTD_outBuffer out{room.data(), room.size(), 0};
  const size_t code = ZSTD_decompressStream(context, &out, &in);
  return {in.pos, out.pos, code == 0, ZSTD_isError(code) ? ZSTD_getErrorName(code) : nullptr};
}

Stride Decompress(LZ4F_dctx* context, std::string_view packed, std::span<char> room) {
  size_t taken = packed.size();
  size_t made = room.size();
  const size_t code = LZ4F_decompress(context, room.data(), &made, packed.data(), &taken, nullptr);
  return {taken, made, code == 0, LZ4F_isError(code) ? LZ4F_getErrorName(code) : nullptr};
}

// Stops once it has made more than `size` bytes.
template <typename Context>
absl::StatusOr<std::string_view> DecompressAll(Context* context, std::string_view packed,
                                               uint64_t size, std::string& room) {
  size_t made = 0;
  for (bool ended = packed.empty(); made <= size && !(ended && packed.empty());) {
    if (made == room.size()) room.resize(std::min(std::max(2 * made, kFirstRoom) - 1, size) + 1);
    const Stride stride = Decompress(context, packed, std::span(room).subspan(made));
    if (stride.error != nullptr) return Invalid("does not decompress: ", stride.error);
    if (stride.taken == 0 && stride.made == 0)
      return Invalid("does not decompress: it stops short");
    packed.remove_prefix(stride.taken);
    made += stride.made;
    ended = stride.frame_ended;
  }
  return std::string_view(room.data(), made);
}

}  // namespace

// Each is made when it is first needed.
struct Codec::Contexts {
  ~Contexts() {
    ZSTD_freeCCtx(pack);
    ZSTD_freeDCtx(zstd);
    LZ4F_freeDecompressionContext(lz4);
  }

  ZSTD_CCtx* pack = nullptr;
  ZSTD_DCtx* zstd = nullptr;
  LZ4F_dctx* lz4 = nullptr;
};

Codec::Codec() : contexts_(std::make_unique<Contexts>()) {}

Codec::~Codec() = default;

absl::StatusOr<std::string_view> Codec::PackZstd(std::string_view plain) {
  if (contexts_->pack == nullptr) contexts_->pack = ZSTD_createCCtx();
  if (contexts_->pack == nullptr) return absl::InternalError("zstd has no memory");
  result_.resize(std::max(result_.size(), ZSTD_compressBound(plain.size())));
  const size_t size = ZSTD_compressCCtx(contexts_->pack, result_.data(), result_.size(),
                                        plain.data(), plain.size(), kZstdLevel);
  if (ZSTD_isError(size)) return absl::InternalError(Cat("zstd: ", ZSTD_getErrorName(size)));
  return std::string_view(result_.data(), size);
}

absl::StatusOr<std::string_view> Codec::Unpack(std::string_view compression,
                                               std::string_view packed, uint64_t size) {
  std::string_view plain = packed;
  if (compression == kZstd) {
    ZSTD_DCtx*& context = contexts_->zstd;
    if (context == nullptr) context = ZSTD_createDCtx();
    if (context == nullptr) return absl::InternalError("finds no memory for zstd");
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    DQUOB_ASSIGN_OR_RETURN(plain, DecompressAll(context, packed, size, result_));
  } else if (compression == kLz4) {
    LZ4F_dctx*& context = contexts_->lz4;
    // A fresh one, as the last frame may have failed half way.
    LZ4F_freeDecompressionContext(context);
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION))) {
      return absl::InternalError("finds no memory for lz4");
    }
    DQUOB_ASSIGN_OR_RETURN(plain, DecompressAll(context, packed, size, result_));
  } else if (!compression.empty()) {
    return Invalid("is compressed with ", reading::Shown(compression), ", and not zstd or lz4");
  }
  if (plain.size() != size) return Invalid("is not of the size that it states");
  return plain;
}

}  // namespace dquob::mcap
