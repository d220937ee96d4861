-- The bids in a range of prices, with their part of the day and a count of one letter.
SELECT auction, bidder, 0.908 * price AS euros,
       CASE WHEN hour(time) BETWEEN 8 AND 18 THEN 'day'
            WHEN hour(time) IN (7, 19) THEN 'twilight'
            ELSE 'night' END AS part_of_day,
       time, extra, length(extra) - length(replace(extra, 'c', '')) AS letters_c
FROM bid
WHERE euros > 1_000_000 AND euros < 50_000_000
