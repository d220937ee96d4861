-- The same queries for Flink, with the same columns. A line that is only "-- qN" starts each.
-- Dates stand for formatted text, and doubles for decimals, since Flink is quicker with them.

-- q0
SELECT auction, bidder, price, ts, extra FROM bid

-- q1
SELECT auction, bidder, 0.908e0 * price, ts, extra FROM bid

-- q2
SELECT auction, price FROM bid WHERE MOD(auction, 123) = 0

-- q3
SELECT p.name, p.city, p.state, a.id
FROM auction a JOIN person p ON a.seller = p.id
WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')

-- q4
WITH sold AS (
  SELECT a.category, MAX(b.price) AS price
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
  GROUP BY a.id, a.category
)
SELECT category, AVG(CAST(price AS DOUBLE)) FROM sold GROUP BY category

-- q5
-- Flink's top-N of a window has no RANK, and auctions often tie.
WITH counted AS (
  SELECT window_start, window_end, auction, COUNT(*) AS bids
  FROM HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
  GROUP BY window_start, window_end, auction
), most AS (
  SELECT window_start, window_end, MAX(bids) AS bids FROM counted GROUP BY window_start, window_end
)
SELECT c.auction, c.bids
FROM counted c JOIN most m
  ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.bids = m.bids

-- q6
-- Flink refuses this one.
WITH sold AS (
  SELECT a.ts, a.id, a.seller, MAX(b.price) AS price
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
  GROUP BY a.ts, a.id, a.seller
)
SELECT seller, AVG(CAST(price AS DOUBLE)) OVER (PARTITION BY seller ORDER BY id ROWS 9 PRECEDING)
FROM sold

-- q7
-- This would drop a bid that ties for the top, which is rare. A join would keep it, and be slower.
SELECT auction, bidder, price, ts, extra
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY price DESC) AS place
  FROM TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND)
)
WHERE place = 1

-- q8
WITH joined AS (
  SELECT window_start, window_end, id, name
  FROM TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end, id, name
), selling AS (
  SELECT window_start, window_end, seller
  FROM TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end, seller
)
SELECT p.id, p.name, p.window_start
FROM joined p JOIN selling s
  ON s.seller = p.id AND s.window_start = p.window_start AND s.window_end = p.window_end

-- q9
SELECT id, item, description, initial_bid, reserve, ts, expires, seller, category, extra,
       auction, bidder, price, bid_ts, bid_extra
FROM (
  SELECT a.*, b.auction, b.bidder, b.price, b.ts AS bid_ts, b.extra AS bid_extra,
         ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.ts) AS place
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
)
WHERE place = 1

-- q10
SELECT auction, bidder, price, ts, extra, DATE_FORMAT(ts, 'yyyy-MM-dd'), DATE_FORMAT(ts, 'HH:mm')
FROM bid

-- q11
SELECT bidder, COUNT(*),
       SESSION_START(ts, INTERVAL '10' SECOND), SESSION_END(ts, INTERVAL '10' SECOND)
FROM bid
GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND)

-- q12
SELECT bidder, COUNT(*), window_start, window_end
FROM TUMBLE(TABLE arriving_bid, DESCRIPTOR(arrival), INTERVAL '10' SECOND)
GROUP BY bidder, window_start, window_end

-- q13
SELECT b.auction, b.bidder, b.price, b.ts, l.label_value
FROM arriving_bid b JOIN label FOR SYSTEM_TIME AS OF b.arrival l
  ON l.label_key = MOD(b.auction, CAST(10000 AS BIGINT))

-- q14
SELECT auction, bidder, 0.908e0 * price,
       CASE WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'day'
            WHEN HOUR(ts) IN (7, 19) THEN 'twilight'
            ELSE 'night' END,
       ts, extra, letters_c(extra)
FROM bid
WHERE 0.908e0 * price > 1000000 AND 0.908e0 * price < 50000000

-- q15
SELECT CAST(ts AS DATE),
       COUNT(*),
       COUNT(*) FILTER (WHERE price < 10000),
       COUNT(*) FILTER (WHERE price BETWEEN 10000 AND 999999),
       COUNT(*) FILTER (WHERE price >= 1000000),
       COUNT(DISTINCT bidder),
       COUNT(DISTINCT bidder) FILTER (WHERE price < 10000),
       COUNT(DISTINCT bidder) FILTER (WHERE price BETWEEN 10000 AND 999999),
       COUNT(DISTINCT bidder) FILTER (WHERE price >= 1000000),
       COUNT(DISTINCT auction),
       COUNT(DISTINCT auction) FILTER (WHERE price < 10000),
       COUNT(DISTINCT auction) FILTER (WHERE price BETWEEN 10000 AND 999999),
       COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000)
FROM bid
GROUP BY CAST(ts AS DATE)

-- q16
SELECT channel, CAST(ts AS DATE), DATE_FORMAT(MAX(ts), 'HH:mm'),
       COUNT(*),
       COUNT(*) FILTER (WHERE price < 10000),
       COUNT(*) FILTER (WHERE price BETWEEN 10000 AND 999999),
       COUNT(*) FILTER (WHERE price >= 1000000),
       COUNT(DISTINCT bidder),
       COUNT(DISTINCT bidder) FILTER (WHERE price < 10000),
       COUNT(DISTINCT bidder) FILTER (WHERE price BETWEEN 10000 AND 999999),
       COUNT(DISTINCT bidder) FILTER (WHERE price >= 1000000),
       COUNT(DISTINCT auction),
       COUNT(DISTINCT auction) FILTER (WHERE price < 10000),
       COUNT(DISTINCT auction) FILTER (WHERE price BETWEEN 10000 AND 999999),
       COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000)
FROM bid
GROUP BY channel, CAST(ts AS DATE)

-- q17
SELECT auction, CAST(ts AS DATE),
       COUNT(*),
       COUNT(*) FILTER (WHERE price < 10000),
       COUNT(*) FILTER (WHERE price BETWEEN 10000 AND 999999),
       COUNT(*) FILTER (WHERE price >= 1000000),
       MIN(price), MAX(price), AVG(CAST(price AS DOUBLE)), SUM(price)
FROM bid
GROUP BY auction, CAST(ts AS DATE)

-- q18
SELECT ts, auction, bidder, price, channel, url, extra
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) AS place FROM bid)
WHERE place = 1

-- q19
SELECT *
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM bid)
WHERE place <= 10

-- q20
SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.ts, b.extra,
       a.item, a.description, a.initial_bid, a.reserve, a.ts AS opened, a.expires, a.seller,
       a.category, a.extra AS auction_extra
FROM bid b JOIN auction a ON b.auction = a.id
WHERE a.category = 10

-- q21
SELECT *
FROM (
  SELECT auction, bidder, price, channel,
         CASE LOWER(channel)
           WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2' WHEN 'baidu' THEN '3'
           ELSE REGEXP_EXTRACT(url, '(?:^|&)channel_id=([^&]*)', 1)
         END AS channel_id
  FROM bid
)
WHERE channel_id IS NOT NULL

-- q22
SELECT auction, bidder, price, channel,
       SPLIT_INDEX(url, '/', 3), SPLIT_INDEX(url, '/', 4), SPLIT_INDEX(url, '/', 5)
FROM bid
