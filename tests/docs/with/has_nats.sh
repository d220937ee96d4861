# Skips the page without nats-server, or in a build without libnats.
PATH=$PATH:/usr/sbin
command -v nats-server || exit 77
dquob ls nats://127.0.0.1:4222 --timeout 0s || (($? != 2)) || exit 77
