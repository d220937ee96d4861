dquob demo --listen tcp://127.0.0.1:7400 &
