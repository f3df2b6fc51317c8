"""A discriminative recurrent neural network grammar (Dyer et al., 2016) that writes TOP."""

from nlu.rnng.parser import RnngParser

__all__ = ["RnngParser"]
