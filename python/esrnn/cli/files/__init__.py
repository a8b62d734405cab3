"""Tables on disk: reading cells, typing them, finding the series in them, and writing results."""
