# A source whose channels flow for as long as the section lasts.
yes '{"n": 1}' | dquob pub fast=- slow=<(yes '{"n": 2}') --rate 200 --wait 0 --listen tcp://127.0.0.1:7400 &
