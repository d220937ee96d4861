-- The mean winning price in each category, so far.
WITH sold AS (
  SELECT a.category, max(b.price) AS price
  FROM auction a JOIN bid b ON b.auction = a.id AND b.time BETWEEN a.time AND a.expires
  GROUP BY a.time, a.id, a.category  -- With its time in the key, progress closes an auction's group.
)
SELECT category, avg(price) AS mean_price FROM sold GROUP BY category EMIT EVERY 10s
