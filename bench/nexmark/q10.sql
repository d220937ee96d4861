-- Every bid, with the day and minute under which a log would file it.
SELECT auction, bidder, price, time, extra,
       strftime(time, '%Y-%m-%d') AS day, strftime(time, '%H:%M') AS minute
FROM bid
