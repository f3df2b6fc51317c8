"""An insertion transformer (Stern et al., 2019) that writes TOP by inserting symbols between the words."""

from nlu.insertion.parser import InsertionParser

__all__ = ["InsertionParser"]
