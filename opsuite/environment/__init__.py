"""What a result records about the machine, the libraries and the code under test."""
