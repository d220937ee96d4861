#ifndef DQUOB_QUERY_SHARE_SIGNATURE_H_
#define DQUOB_QUERY_SHARE_SIGNATURE_H_

#include <optional>
#include <string>
#include <string_view>

#include "dquob/parameter.h"
#include "query/expr/tree.h"

namespace dquob {

// Bytes that are equal only for expressions that compute the same from the same event, however
// they were spelt and whichever input of a query it is. `node` is pure, and reads one input. Some
// expressions have none.
std::optional<std::string> SignatureOf(const expr::Node& node);

// These append a part to a signature, such that different lists of parts give different bytes.
void Sign(std::string_view text, std::string& signature);
void SignValue(const ParameterValue& value, std::string& signature);

}  // namespace dquob

#endif  // DQUOB_QUERY_SHARE_SIGNATURE_H_
