"""`paretolab design`: a circuit study of one run, delivered as a folder of checked netlists."""
