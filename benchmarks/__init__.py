"""Run with `python -m benchmarks`. The method is in docs/benchmarks.md."""
