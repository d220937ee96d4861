# Builds the page's plug-in, and uses both its function and its action.
mkdir plugins
cc -Wall -Werror -shared -fPIC -I include alarm.c -o plugins/alarm.so
dquob run probes=probes.csv --actions plugins \
  -e 'CREATE RULE hot IF SELECT * FROM probes WHERE celsius(temperature) > 30 THEN FUNC alarm' |
  grep '{"site":"ridge","step":[0-9]*}'
