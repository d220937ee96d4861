-- People who opened an auction in the same 10 seconds in which they joined.
WITH joined AS (SELECT window_start, id, name FROM person GROUP BY TUMBLE(10s), id, name),
     selling AS (SELECT window_start, seller FROM auction GROUP BY TUMBLE(10s), seller)
SELECT p.id, p.name, p.window_start
FROM joined p JOIN selling s ON s.seller = p.id AND s.window_start = p.window_start
