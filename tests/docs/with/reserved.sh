# Each word is a name in quotes or after a dot, and not otherwise.
read -rd '' -a words <reserved.txt || true
(IFS=, && echo "${words[*]}" && echo "${words[*]/*/1}") >words.csv
for word in "${words[@]}"; do
  dquob run w=words.csv -e "SELECT \"$word\" + w.$word AS n FROM w" | grep '{"n":2}'
  if dquob run w=words.csv -e "SELECT $word + 1 AS n FROM w" | grep '{"n":2}'; then false; fi
done
