-- Each bidder's bids in each 10 seconds of the wall clock, which is the `_time` of a channel that
-- declares no other.
SELECT bidder, count(*) AS bids, window_start, window_end FROM bid GROUP BY TUMBLE(10s), bidder
