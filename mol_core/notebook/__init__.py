"""What `Study` and `Choice` hand on to the pages' own code: summaries, frames, a plot, files."""
