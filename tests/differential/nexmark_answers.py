"""Nexmark's queries for DuckDB, over whole tables. Where dquob's SQL uses a streaming form or a
window function, these say the same in another way. `n` numbers the rows of a table."""

VALID = "auction a JOIN bid b ON b.auction = a.id AND a.time <= b.time AND b.time <= a.expires"
SOLD = (
    f"(SELECT a.time, a.id, a.seller, a.category, max(b.price) AS price FROM {VALID} GROUP BY ALL)"
)
BID = "time, auction, bidder, price, channel, url, extra"
TEN = "INTERVAL 10 SECOND"
BANDS = ["true", "price < 1e4", "price >= 1e4 AND price < 1e6", "price >= 1e6"]
BIDS = ", ".join(f"count(CASE WHEN {band} THEN 1 END)" for band in BANDS)
DISTINCT = ", ".join(
    f"count(DISTINCT CASE WHEN {band} THEN {key} END)"
    for key in ("bidder", "auction")
    for band in BANDS
)
DAY = "time::DATE::TIMESTAMP"

ANSWERS = {
    0: "SELECT auction, bidder, price, time, extra FROM bid",
    1: "SELECT auction, bidder, price * 0.908e0, time, extra FROM bid",
    2: "SELECT auction, price FROM bid WHERE auction // 123 * 123 = auction",
    3: """SELECT name, city, state, a.id FROM person p, auction a
          WHERE seller = p.id AND category = 10 AND state IN ('CA', 'ID', 'OR')""",
    4: f"""WITH sold AS {SOLD},
           ticks AS (SELECT DISTINCT category, time_bucket({TEN}, time) + {TEN} AS tick FROM sold)
           SELECT category, avg(price) FROM ticks JOIN sold USING (category)
           WHERE time < tick GROUP BY category, tick""",
    5: """WITH counted AS (
            SELECT time_bucket(INTERVAL 2 SECOND, time) - to_seconds(2 * back) AS start, auction,
                   count(*) AS bids
            FROM bid, range(5) AS hops(back) GROUP BY ALL)
          SELECT auction, bids FROM counted
          WHERE (start, bids) IN (SELECT (start, max(bids)) FROM counted GROUP BY start)""",
    6: f"""WITH sold AS {SOLD}
           SELECT seller, (SELECT avg(price) FROM (
             SELECT price FROM sold WHERE seller = s.seller AND id <= s.id
             ORDER BY id DESC LIMIT 10))
           FROM sold s""",
    7: f"""SELECT auction, bidder, price, time, extra FROM bid
           JOIN (SELECT time_bucket({TEN}, time) AS start, max(price) AS top FROM bid GROUP BY ALL)
             ON price = top AND time >= start AND time < start + {TEN}""",
    8: f"""SELECT id, name, time_bucket({TEN}, time) AS start FROM person p
           WHERE EXISTS (
             FROM auction a WHERE seller = p.id AND time_bucket({TEN}, a.time) = start)""",
    9: f"""SELECT DISTINCT ON (a.id) a.id, item, description, initial_bid, reserve, a.time, expires,
                  seller, category, a.extra, b.auction, bidder, price, b.time, b.extra
           FROM {VALID} ORDER BY a.id, price DESC, b.n""",
    10: """SELECT auction, bidder, price, time, extra, (time::TEXT)[1:10], (time::TEXT)[12:16]
           FROM bid""",
    11: f"""WITH marked AS (
              SELECT *, coalesce(time >= lag(time) OVER (PARTITION BY bidder ORDER BY n) + {TEN},
                                 true) AS is_first FROM bid),
            numbered AS (
              SELECT *, sum(is_first::INT) OVER (PARTITION BY bidder ORDER BY n) AS session
              FROM marked)
            SELECT bidder, count(*), min(time), max(time) + {TEN} FROM numbered
            GROUP BY bidder, session""",
    12: f"""SELECT bidder, count(*), time_bucket({TEN}, time) AS start, start + {TEN}
            FROM bid GROUP BY bidder, start""",
    13: """SELECT auction, bidder, price, b.time, value
           FROM bid b JOIN label ON auction % 10000 = key""",
    14: """SELECT auction, bidder, price * 0.908e0 AS euros,
                  CASE WHEN hour(time) <= 6 OR hour(time) >= 20 THEN 'night'
                       WHEN hour(time) >= 8 AND hour(time) <= 18 THEN 'day' ELSE 'twilight' END,
                  time, extra, len(string_split(extra, 'c')) - 1
           FROM bid WHERE euros > 1e6 AND euros < 5e7""",
    15: f"SELECT {DAY}, {BIDS}, {DISTINCT} FROM bid GROUP BY 1",
    16: f"""SELECT channel, {DAY}, max(strftime(time, '%H:%M')), {BIDS}, {DISTINCT}
            FROM bid GROUP BY 1, 2""",
    17: f"""SELECT auction, {DAY}, {BIDS}, min(price), max(price), avg(price), sum(price)
            FROM bid GROUP BY 1, 2""",
    18: f"SELECT {BID} FROM bid WHERE n IN (SELECT max(n) FROM bid GROUP BY bidder, auction)",
    19: f"""SELECT * FROM (
              SELECT {BID}, row_number() OVER (PARTITION BY auction ORDER BY -price, n) AS place
              FROM bid)
            WHERE place <= 10""",
    20: """SELECT b.auction, bidder, price, channel, url, b.time, b.extra, item, description,
                  initial_bid, reserve, a.time, expires, seller, category, a.extra
           FROM bid b, auction a WHERE b.auction = a.id AND category = 10""",
    21: """SELECT auction, bidder, price, channel,
             coalesce((list_position(['Apple', 'Google', 'Facebook', 'Baidu'], channel) - 1)::TEXT,
                      string_split(url, '&channel_id=')[2]) AS id
           FROM bid WHERE id IS NOT NULL""",
    22: """SELECT auction, bidder, price, channel, parts[4], parts[5], parts[6]
           FROM (SELECT *, string_split(url, '/') AS parts FROM bid)""",
}
