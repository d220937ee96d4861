# A join whose second input runs a second behind the first.
{ echo id,ns; seq 0 11999 | awk '{ printf "%d,%.0f\n", $1, $1 * 1e7 }'; } > fast.csv
{ echo id,ns; seq 0 11999 | awk '{ printf "%d,%.0f\n", $1, $1 * 1e7 + 1e9 }'; } > slow.csv
dquob pub fast=fast.csv slow=slow.csv --time fast=ns::TIMESTAMP --time slow=ns::TIMESTAMP --speed 1 --listen tcp://127.0.0.1:7400 &
dquob serve --listen tcp://127.0.0.1:7401 --from tcp://127.0.0.1:7400 --window-horizon 500ms \
  -e 'CREATE RULE paired IF SELECT * FROM fast f JOIN slow s ON f.id = s.id' &
