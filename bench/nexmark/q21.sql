-- The bids whose channel has a number, which is well known or is in the URL.
SELECT auction, bidder, price, channel,
       CASE lower(channel)
         WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2' WHEN 'baidu' THEN '3'
         ELSE regexp_extract(url, '(?:^|&)channel_id=([^&]*)', 1)
       END AS channel_id
FROM bid
WHERE channel_id <> ''
