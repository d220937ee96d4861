-- Every bid, with its price in euros.
SELECT auction, bidder, 0.908 * price AS euros, time, extra FROM bid
