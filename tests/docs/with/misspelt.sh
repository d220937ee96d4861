printf 'CREATE RULE C:1 ON Data_Ev IF\n  SELECT *\n  FROM Data_Ev d\n  WHERE d.levl_min >= 30\n' > ozone.sql
echo '{"level_min": 30}' > slices.jsonl
! dquob run Data_Ev=slices.jsonl -f ozone.sql
