"""The `lostcities` command: argument handling and printing, nothing else."""
