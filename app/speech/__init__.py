"""Speech recognition. Imports no Qt, and loads the inference libraries only in worker processes."""

import os

# ONNX Runtime sends telemetry unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The Hub client would otherwise make an extra request, and describe this environment in its user agent.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
