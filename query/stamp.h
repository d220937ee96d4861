#ifndef DQUOB_QUERY_STAMP_H_
#define DQUOB_QUERY_STAMP_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/schema.h"

namespace dquob {

// An expression that gives an event's timestamp or logical step from its fields. One thread uses
// it at a time.
class Stamp {
 public:
  // `expression` must give a timestamp or an integer. `origin` names it in errors.
  static absl::StatusOr<std::unique_ptr<Stamp>> Compile(std::string_view expression,
                                                        std::string_view origin,
                                                        const Schema& schema);
  virtual ~Stamp() = default;

  // The value for a verified record; nothing if it is NULL.
  virtual std::optional<int64_t> Of(const uint8_t* record) = 0;

  // The path of the field, if the expression is just that; otherwise empty.
  virtual std::string field() const = 0;

  // Whether the expression is a plain integer, whose unit nothing states.
  virtual bool is_integer() const = 0;

  // Whether the value is unknown until the record's vectors are set.
  virtual bool needs_vectors() const = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_STAMP_H_
