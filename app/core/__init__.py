"""The session and the worker processes, shared by the window and the command line."""
