-- The ten highest bids on each auction.
SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC, _seq) AS place
FROM bid
QUALIFY place <= 10
