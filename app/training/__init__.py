"""Fine-tuning on corrected flags, and progress reports of any training."""
