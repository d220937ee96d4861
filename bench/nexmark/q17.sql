-- Each auction's bids and prices on each day.
SELECT auction, date_trunc('day', time) AS day,
       count(*) AS bids,
       count(*) FILTER (WHERE price < 10_000) AS low_bids,
       count(*) FILTER (WHERE price BETWEEN 10_000 AND 999_999) AS middle_bids,
       count(*) FILTER (WHERE price >= 1_000_000) AS high_bids,
       min(price) AS lowest, max(price) AS highest, avg(price) AS mean, sum(price) AS total
FROM bid
GROUP BY auction, day
