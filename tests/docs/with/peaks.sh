# A source with the rule `peaks`, once its terms have been reordered.
python3 -c '
import json, random
random.seed(1)
while True:
    peak = 30.5 if random.random() < 0.05 else 9.5
    print(json.dumps({"values": [peak] + [9.2] * 49 + [10.0] * 20000}))' |
  dquob pub spectra=- --wait 0 --rate 200 --listen tcp://127.0.0.1:7400 &
dquob rules tcp://127.0.0.1:7400 add -e 'CREATE RULE peaks IF
  SELECT * FROM spectra WHERE array_max(values) < 1e19 AND array_max(values[0:50]) > 20'
dquob sub --from tcp://127.0.0.1:7400 --count 1 -e 'SELECT * FROM sys.orders WHERE recent_reorders > 0'
