"""Speed and memory beside their baselines. `rows` lists what is measured."""
