"""The data directory and its files, and the input files that commands read."""
