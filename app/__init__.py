"""The program around the language work: command line, window, speech and stored data."""

VERSION = "0.1.0"
