"""One run. `train.py` tells its story from the top to the bottom, and the other files serve it."""
