"""Looking inside a replayed frame, and replaying it with one thing changed."""
