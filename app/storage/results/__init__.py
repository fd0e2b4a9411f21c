"""Results and the series that they form: one way in, and the queries that read them."""
