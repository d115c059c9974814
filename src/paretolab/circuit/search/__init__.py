"""Searching for compressor trees."""
