"""What repro.py stands on. In a bundle, this folder also holds the modules of opwatch's judge that these import."""
