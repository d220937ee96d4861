"""The papers' tables and figures: what was published, and how ours are made."""
