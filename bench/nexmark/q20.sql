-- The bids in category 10, each with its auction.
SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.time, b.extra,
       a.item, a.description, a.initial_bid, a.reserve, a.time AS opened, a.expires, a.seller,
       a.category, a.extra AS auction_extra
FROM bid b JOIN auction a ON b.auction = a.id
WHERE a.category = 10
