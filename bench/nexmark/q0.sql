-- Every bid.
SELECT auction, bidder, price, time, extra FROM bid
