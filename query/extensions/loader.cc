#include "query/extensions/loader.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/extensions/adapters.h"

namespace dquob {
namespace {

constexpr dquob_build kThisBuild = dquob_plugin{DQUOB_PLUGIN_BUILD}.build;

// A struct of an older header is shorter, and the members that it lacks are zero.
template <typename T>
T Extended(const void* older, size_t size) {
  T value{};
  std::memcpy(&value, older, size);
  return value;
}

template <typename C, typename Adapted>
absl::Status AdaptAll(const C* first, size_t count, size_t size, std::vector<Adapted>& into) {
  if (first == nullptr && count > 0) return Invalid("it counts more than it lists");
  for (size_t i = 0; i < count; ++i) {
    const C one = Extended<C>(reinterpret_cast<const uint8_t*>(first) + i * size, size);
    DQUOB_ASSIGN_OR_RETURN(Adapted adapted, Adapt(one));
    into.push_back(std::move(adapted));
  }
  return absl::OkStatus();
}

absl::Status CheckBuild(const dquob_build& build) {
  if (build.abi != kThisBuild.abi) {
    return absl::FailedPreconditionError(
        Cat("it is built for plug-in ABI ", build.abi, " and this node has ", kThisBuild.abi,
            "; rebuild it with this node's dquob/plugin.h and DQUOB_PLUGIN_BUILD"));
  }
  for (const auto size :
       {&dquob_build::plugin_size, &dquob_build::action_size, &dquob_build::function_size,
        &dquob_build::call_size, &dquob_build::field_size, &dquob_build::place_size}) {
    if (build.*size == 0) return Invalid("it does not use DQUOB_PLUGIN_BUILD");
    if (build.*size > kThisBuild.*size) {
      return absl::FailedPreconditionError(
          "it is built with a newer dquob/plugin.h; rebuild it with this node's, or upgrade the "
          "node");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::filesystem::path>> ListLibraries(const std::string& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::filesystem::path& path = entry->path();
    const bool is_library = path.extension() == ".so" || path.extension() == ".dylib";
    if (is_library && !path.filename().string().starts_with('.')) paths.push_back(path);
  }
  if (error) return Invalid("cannot read the actions folder '", folder, "': ", error.message());
  std::ranges::sort(paths);
  return paths;
}

// `path` holds a slash, so the linker's own search path plays no part.
absl::Status Link(const std::filesystem::path& path, Extensions& into) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return Invalid("it is not a file");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const char* reason = dlerror();  // NOLINT(concurrency-mt-unsafe): each thread has its own.
    return Invalid("cannot link it: ", reason == nullptr ? "no reason is given" : reason);
  }
  into.libraries.emplace_back(library);
  auto* entry = reinterpret_cast<decltype(dquob_get_plugin)*>(dlsym(library, "dquob_get_plugin"));
  if (entry == nullptr) {
    return Invalid("it is not a plug-in, as it defines no dquob_get_plugin; move it elsewhere");
  }
  return ReadPlugin(entry(), into);
}

}  // namespace

void Extensions::Unlink::operator()(void* library) const { dlclose(library); }

void Extensions::KeepLinked() {
  for (auto& library : libraries) std::ignore = library.release();
}

absl::Status ReadPlugin(const dquob_plugin* plugin, Extensions& into) {
  if (plugin == nullptr) return Invalid("its dquob_get_plugin gave null");
  const dquob_build& build = plugin->build;
  DQUOB_RETURN_IF_ERROR(CheckBuild(build));
  const auto offer = Extended<dquob_plugin>(plugin, build.plugin_size);
  DQUOB_RETURN_IF_ERROR(
      AdaptAll(offer.actions, offer.action_count, build.action_size, into.actions));
  return AdaptAll(offer.functions, offer.function_count, build.function_size, into.functions);
}

absl::StatusOr<Extensions> LinkPlugins(const std::string& folder) {
  DQUOB_ASSIGN_OR_RETURN(const auto paths, ListLibraries(folder));
  Extensions extensions;
  for (const std::filesystem::path& path : paths) {
    DQUOB_RETURN_IF_ERROR(Prefixed(path.string(), Link(path, extensions)));
  }
  return extensions;
}

}  // namespace dquob
