"""The parts of the commands that have many actions. See `base.SplitCommand`."""
