"""What all neural parsers share: the checkpoint format, the training loop and the inference runtime.

Only `network`, `export`, `training` and `torch_backend` import torch. CPU inference imports none of them.
"""
