# The weft library.
