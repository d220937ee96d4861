dquob sub --from tcp://127.0.0.1:7400 -e 'SELECT * FROM air' &
