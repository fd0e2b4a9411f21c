"""What only pages need to read. Each function takes a fixed number of queries, and reads results by an index."""
