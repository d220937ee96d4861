# A source with a rule and a subscriber, once they have figures.
{ head -1 air.csv && yes "$(printf 'Oslo,9,31.5\nOslo,10,33\nOslo,11,30\nBern,14,82')"; } |
  dquob pub air=- --name mast --rate 200 --wait 0 --listen tcp://127.0.0.1:7400 &
dquob rules tcp://127.0.0.1:7400 add -e 'CREATE RULE high IF SELECT * FROM air WHERE ppb > 70'
dquob sub --from tcp://127.0.0.1:7400 --name viewer -e 'SELECT ppb FROM air WHERE ppb > 70' >/dev/null &
dquob sub --from tcp://127.0.0.1:7400 --count 1 \
  -e "SELECT id FROM sys.subscribers WHERE peer = 'viewer' AND measured_ert > 0"
