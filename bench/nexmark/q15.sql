-- Each day's bids, bidders and auctions, in all and in three ranges of price.
SELECT date_trunc('day', time) AS day,
       count(*) AS bids,
       count(*) FILTER (WHERE price < 10_000) AS low_bids,
       count(*) FILTER (WHERE price BETWEEN 10_000 AND 999_999) AS middle_bids,
       count(*) FILTER (WHERE price >= 1_000_000) AS high_bids,
       count(DISTINCT bidder) AS bidders,
       count(DISTINCT bidder) FILTER (WHERE price < 10_000) AS low_bidders,
       count(DISTINCT bidder) FILTER (WHERE price BETWEEN 10_000 AND 999_999) AS middle_bidders,
       count(DISTINCT bidder) FILTER (WHERE price >= 1_000_000) AS high_bidders,
       count(DISTINCT auction) AS auctions,
       count(DISTINCT auction) FILTER (WHERE price < 10_000) AS low_auctions,
       count(DISTINCT auction) FILTER (WHERE price BETWEEN 10_000 AND 999_999) AS middle_auctions,
       count(DISTINCT auction) FILTER (WHERE price >= 1_000_000) AS high_auctions
FROM bid
GROUP BY day
