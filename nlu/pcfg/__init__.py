"""A probabilistic grammar with semantic actions, after Appendix A of the PIZZA paper."""

from nlu.pcfg.parser import PcfgParser

__all__ = ["PcfgParser"]
