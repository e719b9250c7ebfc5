"""The reviewer agent, and merging by a rule."""
