"""The replay and the report, each one self-contained HTML file."""
