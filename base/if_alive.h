#ifndef DQUOB_BASE_IF_ALIVE_H_
#define DQUOB_BASE_IF_ALIVE_H_

#include <functional>
#include <memory>
#include <utility>

namespace dquob {

// A callback that calls `method` on `object`, unless that has been destroyed by then.
template <typename T, typename Method>
auto IfAlive(std::weak_ptr<T> object, Method method) {
  return [object = std::move(object), method](auto&&... arguments) {
    if (const std::shared_ptr<T> alive = object.lock()) {
      std::invoke(method, *alive, std::forward<decltype(arguments)>(arguments)...);
    }
  };
}

}  // namespace dquob

#endif  // DQUOB_BASE_IF_ALIVE_H_
