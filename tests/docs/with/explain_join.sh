dquob explain colour=colour.csv depth=depth.csv --time colour=ns --time depth=ns -e '
  SELECT c.frame, d.frame FROM colour c JOIN depth d ON c.camera = d.camera AND abs(c._time - d._time) <= 20ms'
