printf 'busy\nfalse\ntrue\n' > network.csv
