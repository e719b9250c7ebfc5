"""Going back to the files of an earlier turn."""
