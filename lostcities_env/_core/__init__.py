"""All the compiled code. It checks no bounds, so only validated input may reach it."""
