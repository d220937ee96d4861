# A source of air readings, for a Python sample.
source tests/docs/with/package.sh
dquob pub air=air.csv --listen tcp://127.0.0.1:7400 &
