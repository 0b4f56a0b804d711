"""One run: the training loop, checkpoints and logging. Start reading at `train.py`."""
