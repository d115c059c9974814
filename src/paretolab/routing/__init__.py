"""Travelling salesman and orienteering routes, from an attention model."""
