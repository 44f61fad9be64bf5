"""The numbers by which Auto chooses between methods and meanings. Each method keeps its own."""

# Whether a chain's noise is white: see `whiteness`.
MOST_CORRELATION = 0.03  # of neighbours' residuals, beyond what chance allows
PATTERN = 0.1  # likewise, of either sign, in any one direction
STANDARD_ERRORS = 3.0  # what chance allows
TEXTURE_SIDE = 4  # of the squares whose mean residuals show texture far fainter than the noise
FEW_COUNTS = 2.0  # of photons in a pixel; with fewer, their noise is far from any Gaussian law
SMOOTH = 1.12  # pixels that differ so much more at two steps than at one are not under white noise
STRUCTURE = 3.0  # times log N: the log-likelihood that order must earn, or there is only noise

# The network's expected error, in its surest view, above which an image holds one class...
BLANK = 0.35
FAINT = 0.25  # ...or this, if a chain has found nothing but white noise and smooth light.

# Whether the network overrules a chain or the field: see `overruling`.
UNSURE = 0.03  # the network is asked only if that model expects more Dice error than this...
OVERRULED = 0.15  # ...and wins if it expects so much more of that model's labels than of its own...
EXPLAINED = 2 / 3  # ...unless that model explains this share of the contrast between its classes
SCATTERED = 0.3  # it is also asked if neighbours' classes are less correlated than this...
SURE = 0.15  # ...and then must expect less error than this of itself...
UNORDERED = 0.1  # ...unless they are less correlated than this

# Whether the values alone show classes, and K-means takes the network's place: see `clusters`.
VALLEY = 0.2  # the middle part of the way between two means, in which a pixel is of neither
APART = 0.05  # clusters are apart if they have less than this share there
STRAYS = 0.03  # a cluster with a smaller share of the pixels may be hot pixels
CLEARER = 3.0  # the network must expect so many times the error that the clusters' overlap suggests

# What strokes mean: see `painted`.
TYPICAL = 0.25  # a stroke is typical if the result is surer than in this share of the class...
PLAIN_PIXELS = 8  # ...in half of its pixels, and in no fewer than this
RENAMING_STROKES = 3  # so many typical strokes of one class may give it another number
DEFINING_GROUPS = 3  # with so many groups of strokes in every class, they define the classes...
CORRECTING = 0.3  # ...unless less than this share of them agrees with the result
SHARE_A_GROUP, MOST_SHARE = 0.01, 0.3  # of the examples that correcting strokes count for
ENOUGH_GROUPS = 8  # a class with fewer borrows pixels from the result...
AGREEMENT = 0.8  # ...if this share of each class's strokes bears that out
SLIPS = 0.02  # the share of painted pixels that even a good result may miss
GAIN = 0.1  # a challenger must get this share more of the painted pixels right...
CLEARLY = 1.5  # ...and by so many standard errors, which come from how the groups differ

# Whether an image is exposed as the fitted one was: see `exposure`.
CONTRAST = 8.0  # a range of so many times the noise shows that there is more than noise
OTHER_UNITS = 2.0  # a range and a noise that both differ by this factor are in other units
FADED = 0.7  # a range that has shrunk to this, from the same dark end, has faded
DRIFT = 0.1  # of the range: if both its ends have moved so far one way, the light has changed
SAME_PLACE = 0.22  # of the range: how far a level may move as an image fades
FAR = 20.0  # so many spreads away and as much wider, an image is beyond any model

# Whether brightness drifts with depth: see `drift`.
DRIFT_IN_DEPTH = 0.35  # a level must move by this share of the gap to the next...
WIDESPREAD = 0.7  # ...be seen in this share of the planes...
DRIFT_GAIN = 0.1  # ...and gain this log-likelihood for each of its pixels

SEEMS_THICK = 5  # pixels: slices that seem farther apart are taken to be; see `thickness`

# The Dice distance below which two results are the same: see `alternatives`.
DISTINCT = 0.05
UNRELATED = 0.3  # beyond this, a result gains nothing by being farther still from the others
DOUBTFUL = 10.0  # a result with so many times the least expected error is not offered
