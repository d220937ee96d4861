-- Every 2 seconds, the auctions with the most bids in the last 10.
SELECT auction, count(*) AS bids
FROM bid
GROUP BY HOP(10s, 2s), auction
QUALIFY rank() OVER (PARTITION BY window_start ORDER BY count(*) DESC) = 1
