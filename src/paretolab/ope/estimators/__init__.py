"""The estimators, with the cross-fitting and the intervals that they share."""
