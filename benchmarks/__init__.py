"""Speed and memory, as ratios to other libraries. docs/performance.md has the method."""
