-- Every bid, with the three folders of its URL.
SELECT auction, bidder, price, channel,
       split_part(url, '/', 4) AS top, split_part(url, '/', 5) AS middle, split_part(url, '/', 6) AS bottom
FROM bid
