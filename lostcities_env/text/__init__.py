"""Text as people type and read it: values, YAML, shell commands and aligned columns."""
