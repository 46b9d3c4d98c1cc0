"""Finds devices by name, and holds those that log, profile or fall back on another."""
