"""Ways to get the area and delay of a tree."""
