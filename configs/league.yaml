# yaml-language-server: $schema=schema.json
# As quick, but half of the games are against the last eight of its earlier selves.
extends: quick
opponent: {self: 1, past: 1}
pool:
  size: 8
  every: 200000
