# Both flatc and dquob read the page's schema.
flatc --cpp reading.fbs
echo '{"taken": "2013/1/1 10:00", "ppb": 31.5}' | dquob run r=- --schema r=reading.fbs -e 'SELECT taken FROM r' |
  grep 2013-01-01T10:00:00Z
