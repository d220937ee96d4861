-- The highest bids of each 10 seconds.
SELECT auction, bidder, price, time, extra
FROM bid
QUALIFY rank() OVER (PARTITION BY time_bucket(10s, time) ORDER BY price DESC) = 1
