# A source whose flights keep coming.
{ head -1 flights.csv && yes "$(tail -1 flights.csv)"; } |
  dquob pub flights=- --rate 100 --wait 0 --listen tcp://127.0.0.1:7400 &
