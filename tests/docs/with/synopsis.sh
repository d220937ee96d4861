# The synopsis has the tool's commands, and each has the options that it shows.
diff <(awk '{ print $2 }' synopsis.txt | sort -u) <(dquob --help | grep -oP '^  \K[a-z]+(?=  +[A-Z])' | sort)
while read -r _ command rest; do
  help=$(dquob "$command" --help)
  for option in $(grep -oP -- '--[a-z-]+' <<<"$rest"); do
    grep -qE -- "^ +$option\b" <<<"$help" || { echo "$command has no $option" && false; }
  done
done <synopsis.txt
