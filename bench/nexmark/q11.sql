-- The bids in each of a bidder's sessions.
SELECT bidder, count(*) AS bids, window_start, window_end FROM bid GROUP BY SESSION(10s), bidder
