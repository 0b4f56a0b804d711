budget:
  minutes: 2.5
