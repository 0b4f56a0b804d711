"""The replay, the game in the browser and the report, each one self-contained page."""
