"""The public ways to use graph functions: `ow.function`, branches, loops and their gradients."""
