"""How large a study may be. Each limit is checked before the memory is allocated."""

# The sliders stop being readable, and 2,000 models stop covering the front.
MAX_OBJECTIVES = 12
# A model has a coefficient per feature and class, and each row a pseudo-label per class.
MAX_CLASSES = 500
# Rows in memory times classes. A fit holds some ten such arrays as float64.
MAX_CLASS_CELLS = 50_000_000
# No limit: beyond this many classes, steps that repeat their work for each give way to others.
MANY_CLASSES = 12
# A column's rarer categories are treated like unseen ones.
MAX_CATEGORIES = 200
# A Gram matrix of this side is 72 MB, and a study needs one per objective and fold.
MAX_FEATURES = 3000
MAX_MODELS = 20_000
# Labeled rows times encoded columns; all of them are in memory as float32.
MAX_LABELED_CELLS = 500_000_000
# The rows that the solvers hold in memory. A larger pool is sampled down to this.
POOL_SAMPLE = 60_000
# Cross-validation must leave a teacher two labels to learn from.
MIN_LABELS = 3
