project(
  'dquob',
  'cpp',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61.0',
  default_options: [
    'buildtype=release',
    'optimization=2',
    'cpp_std=c++20',
    'c_std=c11',
    'warning_level=2',
    'b_ndebug=if-release',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  cpp.get_supported_arguments(
    '-fno-semantic-interposition',
    # A fused multiply-add would make an answer depend on where the query runs.
    '-ffp-contract=off',
    # GCC takes the files of a bundle for headers.
    '-Wno-subobject-linkage',
    # Options structs are meant to be initialised in part.
    '-Wno-missing-field-initializers',
  ),
  language: 'cpp',
)
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  # GCC 12 reports these falsely inside std::string and std::optional.
  add_project_arguments('-Wno-restrict', '-Wno-maybe-uninitialized', language: 'cpp')
endif
if cpp.get_id() == 'clang'
  # Clang reports this inside the std::stable_sort of libstdc++ 12.
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif

# Each library comes from the system if it is there, and otherwise from its wrap in subprojects/.
absl_deps = []
foreach name : ['status', 'statusor', 'cord', 'strings', 'str_format', 'time', 'flat_hash_map', 'flat_hash_set']
  absl_deps += dependency('absl_' + name, fallback: ['abseil-cpp', 'absl_dep'], include_type: 'system')
endforeach
flatbuffers_dep = dependency('flatbuffers', include_type: 'system')
libzmq_dep = dependency('libzmq', required: false, allow_fallback: false, include_type: 'system')
if not libzmq_dep.found() or get_option('wrap_mode') == 'forcefallback'
  # libzmq probes its platform at length, so it is built by its own CMake files.
  cmake = import('cmake')
  libzmq_options = cmake.subproject_options()
  libzmq_options.add_cmake_defines({
    'BUILD_SHARED': false,
    'BUILD_TESTS': false,
    'CMAKE_POLICY_VERSION_MINIMUM': '3.5',
    'CMAKE_POSITION_INDEPENDENT_CODE': true,
    'ENABLE_DRAFTS': false,
    'ENABLE_PRECOMPILED': false,
    'ENABLE_WS': false,
    'WITH_DOCS': false,
    'WITH_LIBBSD': false,
  })
  libzmq_options.set_override_option('werror', 'false')
  libzmq_options.set_install(false)
  libzmq = cmake.subproject('libzmq', options: libzmq_options)
  libzmq_dep = libzmq.dependency('libzmq-static').as_system('system')
endif
zmq_deps = [libzmq_dep, dependency('cppzmq', include_type: 'system')]
simdjson_dep = dependency('simdjson', include_type: 'system')
zlib_dep = dependency('zlib', include_type: 'system')
chunk_deps = [dependency('libzstd', include_type: 'system'), dependency('liblz4', include_type: 'system')]
iconv_dep = dependency('iconv')
hwy_dep = dependency('libhwy', include_type: 'system')
text_deps = [dependency('re2', include_type: 'system'), dependency('libmd', include_type: 'system')]
threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl', required: false)
flatc = find_program('flatc')
# Makes NAME_generated.h, and NAME_bfbs_generated.h, which holds the schema for Schema::FromBinary.
flatc_with_schema = [flatc, '--cpp', '--bfbs-gen-embed', '--bfbs-builtins', '-o', '@OUTDIR@', '@INPUT@']

includes = include_directories('.', 'include')
# utf8proc's pkg-config file defines a macro, which this keeps out of every other file.
utf8_dep = declare_dependency(
  link_with: static_library(
    'dquob_utf8',
    'base/utf8.cc',
    include_directories: includes,
    dependencies: dependency('libutf8proc', include_type: 'system'),
  ),
)
library_deps = [absl_deps, flatbuffers_dep, zmq_deps, simdjson_dep, zlib_dep, chunk_deps, hwy_dep, threads_dep, dl_dep]
library_deps += [iconv_dep, utf8_dep, text_deps]

# Most of the time that a file takes goes on its headers, so related files are compiled together,
# as a bundle. Those of one bundle share their unnamed namespace.
python = find_program('python3')
bundle = [python, files('tools/bundle.py'), '@OUTPUT@', '@INPUT@']

# Each folder adds to `bundles` and `sources`, and may include only the folders before it.
bundles = {}
sources = []
bundles_through = {}
foreach layer : ['base', 'schemas', 'channels', 'query', 'store', 'scheduler', 'introspect', 'quoblet']
  subdir(layer)
  bundles_through += {layer: bundles.keys()}
endforeach
if get_option('fuzz')
  subdir('tests/simulator/env')
  subdir('tests/fuzz')
  subdir_done()
endif

foreach name, parts : bundles
  sources += custom_target(input: parts, output: name + '_bundle.cc', command: bundle)
endforeach
dquob_lib = static_library(
  'dquob',
  sources,
  include_directories: includes,
  dependencies: library_deps,
  cpp_pch: 'base/pch/library.h',
)
dquob_dep = declare_dependency(
  link_with: dquob_lib,
  include_directories: includes,
  dependencies: library_deps,
)

subdir('cli')
if meson.is_subproject()
  subdir('packaging/subproject')
  subdir_done()
endif
subdir('python')
if get_option('wheel')
  subdir_done()
endif
subdir('packaging')

if get_option('examples') or get_option('tests')
  subdir('examples')
  subdir('bench')
  alias_target('demo-parts', [dquob_tool] + example_actions)
endif
if get_option('tests')
  subdir('tests')
endif
