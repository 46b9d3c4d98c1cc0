"""Sessions, which take feeds and fetches and keep the executor's plans between runs."""
