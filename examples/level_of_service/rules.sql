-- Holds a viewer's latency under $target seconds, whatever happens to its link.
--
-- The strong filter passes one frame in ten, and is always on. The weak filter adds the rest, for
-- which the link must carry $full_rate bytes a second. $viewer is the subscribing node's name.

CREATE RULE weak IF SELECT * FROM frames WHERE n % 10 > 0;

-- A backlog shows first, since latency is known only once an event has arrived.
CREATE RULE tighten IF
  SELECT latency, backlog FROM sys.links
  WHERE peer = $viewer AND (latency > $target / 4 OR backlog > $full_rate * $target / 10)
THEN DISABLE RULE weak;

-- Low latency under the strong filter does not show that the link could bear the weak one.
CREATE RULE relax IF
  SELECT max(latency) AS worst, min(capacity) AS least FROM sys.links
  WHERE peer = $viewer
  GROUP BY TUMBLE(1s)
  HAVING max(latency) < $target / 8 AND coalesce(min(capacity) > 1.25 * $full_rate, true)
THEN ENABLE RULE weak;

SELECT * FROM frames WHERE n % 10 = 0 UNION ALL SELECT * FROM weak;
