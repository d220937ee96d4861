-- Every bid, with a label from a fixed table.
SELECT b.auction, b.bidder, b.price, b.time, l.value
FROM bid b JOIN label l ON l.key = b.auction % 10000
