"""Turns decisions into files: it fills templates, formats the text, and writes the folder."""
