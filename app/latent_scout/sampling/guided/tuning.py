"""The settings of the fit and the draw. benchmarks/guided_parts.py turns parts off through them.

A length is measured between places, where a router's draw lies about 1 from its mean.
"""

# Sizes. They bound the cost of a fit and of a draw; more gained nothing.
ROWS = 4096  # labelled samples in a fit
STRETCH = 16  # samples of a round that are compared with each other, and picks from one pool
MEMORY = 128  # of a session's latest samples, which a draw looks at
NAMES = 62  # labels with a class of their own
KINDS = 12  # hidden classes, and as many directions, so that each can have its own
LANDMARKS = 28
MEMBERS = 3  # of the ensemble; each leaves out a third of the rounds, and is judged on those
STEPS = 24  # of gradient descent
POOL = 192  # candidates

# The atlas.
SURE = 3.5  # the score at which a test counts as passed; it is N(0, 1) by chance
DRIFT = 1.5  # the score at which old samples are dropped; doing so needlessly costs little
RIDGE = 1.3  # times d: the slopes' prior leaves most of a label to other causes
SPARE = 1.0  # the weight of the router's own axes, which may matter though no slope shows it
WIDTH = 2.6  # over which the map is smooth
AMPLITUDE = 5.5  # the prior size of a logit; large, since most decoders are nearly deterministic
PAIR_WEIGHT = 1.4  # what a sample's pairs count for, over the root of their number
SLIP = 0.03  # how often a model is simply wrong, so that no chance is taken to be 0 or 1
HALF_LIFE = 128  # own labels that halve the number of inherited ones

# The score.
MISS = 0.5  # how much a failed try at a class says that this prompt keeps it elsewhere
REACHES = (0.3, 0.8)  # of the crowding by a session's own samples: near, and far
CROWDING = 5.0  # what one sample adds, beside the 1 that the atlas counts for
WEIGHTS = (0.8, 0.8, -0.7, -0.9, -0.008)  # before any evidence: names, kinds, near, far, |u|²
DOUBTS = (0.5, 0.5, 0.5, 0.4, 0.025)  # their prior standard deviations
LEAST_SHARE = 0.4  # of a prior weight: noise may weaken a term, but not turn it round
PATIENCE = 24  # labels with nothing new, after which a session explores half as much
UNDECLARED = 0.1  # the worth of a label that is not among the declared strategies

# The candidates.
JITTER = 0.35  # round an anchor; and the most by which an anchor is moved outward
WIDENING = (1.1, 1.7)  # the least and most, of the router along the deciding directions
FILLING = 0.8  # noise in the other directions, from which new deciding ones are learned
LIKELY = 0.5  # the chance of a new label from which a draw is aimed without that noise

# The radius, where the deciding directions are not known. These are in log radius.
FIRST_RADIUS = 0.15  # before any evidence: rare strategies tend to lie a little far out
BAND = 0.2  # how far a sample's luck speaks for other radii; and the doubt in FIRST_RADIUS
TRUST = 30  # the log-odds for a radius that has paid twice as well as the others
