"""Labelled takes, from a folder of words or a list."""
