# The weft-jobs library.
