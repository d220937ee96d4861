"""The Nexmark benchmark, which docs/nexmark.md describes."""
