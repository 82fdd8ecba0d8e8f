"""The core: arrays in, arrays out. `grower`, `sorter` and `walks` are compiled."""
