"""From a case to its results, in this process: judge each plan, time it, and profile one more call."""
