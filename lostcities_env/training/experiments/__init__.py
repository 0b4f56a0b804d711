"""Many runs: sweeps, and the tables that compare them."""
