# The commands of the build itself are rehearsed.
./dev() { python3 tests/docs/rehearse.py dev "$@"; }
meson() { python3 tests/docs/rehearse.py meson "$@"; }
ninja() { python3 tests/docs/rehearse.py ninja "$@"; }
perf() { python3 tests/docs/rehearse.py perf "$@"; }
