"""YAML as validated, frozen settings in SI units."""
