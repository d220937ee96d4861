// What the fuzz targets share.
#ifndef DQUOB_TESTS_FUZZ_SUPPORT_H_
#define DQUOB_TESTS_FUZZ_SUPPORT_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "dquob/record.h"
#include "dquob/schema.h"

namespace dquob::fuzz {

// These print what went wrong and abort, which is how a fuzzer learns of a fault.
void Require(bool holds, std::string_view promise);
void RequireOk(const absl::Status& status);
void RequireSame(std::string_view one, std::string_view other, std::string_view promise);

template <typename T>
T Required(absl::StatusOr<T> result) {
  RequireOk(result.status());
  return *std::move(result);
}

inline Bytes BytesOf(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string StringOf(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

// In memory of just that size, so that AddressSanitizer sees a read past the end.
Buffer ExactCopy(Bytes bytes);

std::string FileContent(const std::string& path);

// The parts of tests/fuzz/seeds/NAME.txt, which lines of "====" separate.
std::vector<std::string> TextSeeds(std::string_view name);

// A schema that has one of everything, and some records of it.
const Schema& Zoo();
const std::vector<Record>& Animals();

// Reads a record by name, copies it, and prints it in every format.
void Exercise(const Record& record);

}  // namespace dquob::fuzz

#endif  // DQUOB_TESTS_FUZZ_SUPPORT_H_
