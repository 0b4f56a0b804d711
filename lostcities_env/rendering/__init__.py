"""A view as an image, or in a window. Views as text are in `game.view`."""
