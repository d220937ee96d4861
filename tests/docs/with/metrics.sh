# Skips the page in a build without prometheus-cpp.
dquob run air=air.csv -e 'SELECT * FROM air' --metrics '127.0.0.1:*' || (($? != 2)) || exit 77
