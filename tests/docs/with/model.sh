dquob demo --listen tcp://127.0.0.1:7400 &
# The page's model is under way. This reader may itself miss the start, and then exits with 3.
dquob sub --from tcp://127.0.0.1:7400 --count 1 -e 'SELECT timestep FROM atmosphere' &>/dev/null || true
