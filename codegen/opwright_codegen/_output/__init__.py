"""From decisions to files: templates, black, and the one place that writes."""
