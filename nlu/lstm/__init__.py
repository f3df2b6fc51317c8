"""An LSTM encoder-decoder with attention that writes TOP-Decoupled, trained from scratch."""

from nlu.lstm.parser import LstmParser

__all__ = ["LstmParser"]
