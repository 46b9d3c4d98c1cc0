"""Runs graphs: prune, lower to steps, optimise, compile to a plan, run."""
