-- At each sale, the mean price of that seller's last ten, in the order in which they opened.
WITH sold AS (
  SELECT a.time, a.id, a.seller, max(b.price) AS price
  FROM auction a JOIN bid b ON b.auction = a.id AND b.time BETWEEN a.time AND a.expires
  GROUP BY a.time, a.id, a.seller
)
SELECT seller, avg(price) OVER (PARTITION BY seller ORDER BY time, id ROWS 9 PRECEDING) AS mean_price
FROM sold
