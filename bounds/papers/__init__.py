"""The papers whose formulas fit in one file."""
