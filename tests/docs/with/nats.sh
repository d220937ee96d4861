echo "listen: '127.0.0.1:4222', jetstream { store_dir: '$(mktemp -d -p "$PWD")' }" >fresh.conf
PATH=$PATH:/usr/sbin nats-server -c fresh.conf -l nats.log &
