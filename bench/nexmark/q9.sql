-- Each auction with its winning bid.
SELECT a.id, a.item, a.description, a.initial_bid, a.reserve, a.time, a.expires, a.seller,
       a.category, a.extra, b.auction, b.bidder, b.price, b.time AS bid_time, b.extra AS bid_extra
FROM auction a JOIN bid b ON b.auction = a.id AND b.time BETWEEN a.time AND a.expires
QUALIFY row_number() OVER (PARTITION BY a.time, a.id ORDER BY b.price DESC, b.time) = 1
