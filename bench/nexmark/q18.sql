-- Each bidder's last bid on each auction.
SELECT * FROM bid
QUALIFY row_number() OVER (PARTITION BY bidder, auction ORDER BY time DESC, _seq DESC) = 1
